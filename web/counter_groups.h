/* counter_groups.h - a tally as people are shown it. */
#pragma once

#include "common/base/arena.h"
#include "proto/views.pb-c.h"

/* The result lies in arena, and borrows from tally. Given the reduces' share, each counter of the
 * tasks is also split into that of the maps and that of the reduces. */
Pb__CounterGroup **counter_groups_of(const Pb__Tally *tally, const Pb__Tally *of_reduces,
                                     size_t *count, struct arena *arena);
