/* sched_support.h - made-up plans, for the tests of the scheduler. */
#pragma once

#include <stdbool.h>

#include "proto/job.pb-c.h"

/* The caller frees it with message_free. */
Pb__Plan *fake_plan(uint64_t split_size);
/* The input's name is its number. */
Pb__Input *fake_input(Pb__Plan *plan, uint64_t size, bool is_cut);
/* Adds a block behind the input's last. */
void fake_block(Pb__Input *input, uint64_t length, const char *host);
/* Adds a reduce stage. */
void fake_reduces(Pb__Plan *plan, uint32_t tasks);
