/* two_ways.h - reads a file whole, and again in small splits that are guessed and confirmed.
 * Aborts unless both give the same rows and bad records, or both fail. */
#pragma once

#include <stdint.h>

#include "common/base/slice.h"

/* properties holds names and values in turn, and ends with NULL. They are the same whenever `job`
 * is, so that its reader is used again. */
void read_two_ways(struct slice content, uint8_t job, const char *const *properties,
                   uint64_t split_size);
