/* blocks.h - where the blocks that a decoder has met begin, stored and decoded. Zeroed, it is
 * ready. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct block_start {
    uint64_t stored, decoded;
};

struct blocks {
    struct block_start *starts; /* both members rise */
    size_t count, capacity;
};

/* For a block that has given its first byte: empty ones are never noted. Accepts NULL. */
void blocks_note(struct blocks *blocks, struct block_start start);
/* The block that holds a byte that has been decoded. */
struct block_start blocks_holding(const struct blocks *blocks, uint64_t decoded);
/* The first block at or after a stored offset, or NULL. */
const struct block_start *blocks_from(const struct blocks *blocks, uint64_t stored);
void blocks_free(struct blocks *blocks);
