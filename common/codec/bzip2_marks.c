#include "common/codec/bzip2_marks.h"

uint64_t bzip2_bits(struct slice bytes, size_t bit, unsigned count)
{
    uint64_t window = 0;
    for (size_t i = bit / 8; i < bit / 8 + 8; i++)
        window = window << 8 | (i < bytes.len ? (uint8_t)bytes.data[i] : 0);
    return window << bit % 8 >> (64 - count);
}

static size_t find_either(struct slice bytes, size_t from_bit, uint64_t one, uint64_t other)
{
    /* Wherever in a byte a mark starts, it fills the next two. For each value of those, the tables
     * hold the starting bits that it allows, which rules out all but one byte in thousands. */
    uint8_t second[256] = {0}, third[256] = {0};
    for (unsigned shift = 0; shift < 8; shift++) {
        second[(uint8_t)(one >> (32 + shift))] |= 1U << shift;
        second[(uint8_t)(other >> (32 + shift))] |= 1U << shift;
        third[(uint8_t)(one >> (24 + shift))] |= 1U << shift;
        third[(uint8_t)(other >> (24 + shift))] |= 1U << shift;
    }
    const uint8_t *data = (const uint8_t *)bytes.data;
    for (size_t i = from_bit / 8; i + BZIP2_MARK_BITS / 8 <= bytes.len; i++) {
        for (unsigned shifts = second[data[i + 1]] & third[data[i + 2]]; shifts;
             shifts &= shifts - 1) {
            size_t bit = i * 8 + __builtin_ctz(shifts);
            uint64_t found = bzip2_bits(bytes, bit, BZIP2_MARK_BITS);
            if ((found == one || found == other) && bit >= from_bit &&
                bit + BZIP2_MARK_BITS <= bytes.len * 8)
                return bit;
        }
    }
    return BZIP2_NO_MARK;
}

size_t bzip2_find_mark(struct slice bytes, size_t from_bit)
{
    return find_either(bytes, from_bit, BZIP2_BLOCK_MARK, BZIP2_END_MARK);
}

size_t bzip2_find_block_mark(struct slice bytes, size_t from_bit)
{
    return find_either(bytes, from_bit, BZIP2_BLOCK_MARK, BZIP2_BLOCK_MARK);
}
