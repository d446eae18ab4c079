/* block_of_lanes.h - a block as several narrower vectors, given lane and lane_mask. */
#pragma once

#define BLOCK_CAN_PACK 0
/* NOLINTNEXTLINE(bugprone-macro-parentheses): i is a name to declare */
#define EACH_LANE(i) _Pragma("GCC unroll 4") for (int i = 0; i < BLOCK_SIZE / LANE_SIZE; i++)

typedef struct {
    lane lanes[BLOCK_SIZE / LANE_SIZE];
} block;

ALWAYS_INLINE block block_load(const char *p)
{
    block b;
    EACH_LANE (i)
        memcpy(&b.lanes[i], p + i * LANE_SIZE, LANE_SIZE);
    return b;
}

ALWAYS_INLINE block block_load_some(const char *p, size_t n)
{
    if (n >= BLOCK_SIZE)
        return block_load(p);
    char bytes[BLOCK_SIZE] = {0};
    memcpy(bytes, p, n);
    return block_load(bytes);
}

ALWAYS_INLINE void block_store(char *p, block b)
{
    EACH_LANE (i)
        memcpy(p + i * LANE_SIZE, &b.lanes[i], LANE_SIZE);
}

ALWAYS_INLINE uint64_t block_any(block b, signed char x, signed char y, signed char z)
{
    uint64_t mask = 0;
    EACH_LANE (i) {
        lane v = b.lanes[i];
        mask |= lane_mask((v == x) | (v == y) | (v == z)) << i * LANE_SIZE;
    }
    return mask;
}

ALWAYS_INLINE uint64_t block_below(block b, unsigned char c)
{
    uint64_t mask = 0;
    EACH_LANE (i) /* flipping the top bits makes a signed comparison unsigned */
        mask |= lane_mask((b.lanes[i] ^ INT8_MIN) < (signed char)(c ^ 0x80)) << i * LANE_SIZE;
    return mask;
}

ALWAYS_INLINE uint64_t block_high(block b)
{
    uint64_t mask = 0;
    EACH_LANE (i)
        mask |= lane_mask(b.lanes[i]) << i * LANE_SIZE;
    return mask;
}

ALWAYS_INLINE uint16_t *block_list_bits(uint16_t *out, uint64_t mask, uint16_t base)
{
    /* Four at a time, wanted or not: a branch for each bit would be mispredicted. */
    const uint64_t stopper = (uint64_t)1 << 63;
    do {
        _Pragma("GCC unroll 4") for (int i = 0; i < 4; i++)
        {
            *out = (uint16_t)(base + first_bit(mask | stopper));
            out += mask != 0;
            mask &= mask - 1;
        }
    } while (mask);
    return out;
}
