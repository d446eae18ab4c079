/* bzip2_marks.h - the 48-bit numbers that start a bzip2 block and end a stream. They lie at any
 * bit, and the same bits can occur by chance inside a block. Bits count from a byte's highest. */
#pragma once

#include <stdint.h>

#include "common/base/slice.h"

#define BZIP2_BLOCK_MARK UINT64_C(0x314159265359)
#define BZIP2_END_MARK UINT64_C(0x177245385090)
#define BZIP2_MARK_BITS 48
#define BZIP2_NO_MARK SIZE_MAX

/* The number in `count` (1 to 56) bits, from `bit` on. Bits behind the last byte are 0. */
uint64_t bzip2_bits(struct slice bytes, size_t bit, unsigned count);
/* The bit, at or after from_bit, of the first mark of either kind that is wholly within bytes. */
size_t bzip2_find_mark(struct slice bytes, size_t from_bit);
/* The same for block marks only. */
size_t bzip2_find_block_mark(struct slice bytes, size_t from_bit);
