#include "common/codec/blocks.h"

#include <assert.h>

#include "common/base/alloc.h"

void blocks_note(struct blocks *blocks, struct block_start start)
{
    if (!blocks)
        return;
    ARRAY_RESERVE(blocks->starts, blocks->capacity, blocks->count + 1);
    blocks->starts[blocks->count++] = start;
}

/* How many blocks start below both limits. */
static size_t count_below(const struct blocks *blocks, uint64_t stored, uint64_t decoded)
{
    size_t low = 0, high = blocks->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (blocks->starts[middle].stored < stored && blocks->starts[middle].decoded < decoded)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct block_start blocks_holding(const struct blocks *blocks, uint64_t decoded)
{
    size_t count = count_below(blocks, UINT64_MAX, decoded + 1);
    assert(count > 0);
    return blocks->starts[count - 1];
}

const struct block_start *blocks_from(const struct blocks *blocks, uint64_t stored)
{
    size_t count = count_below(blocks, stored, UINT64_MAX);
    return count < blocks->count ? &blocks->starts[count] : NULL;
}

void blocks_free(struct blocks *blocks)
{
    free(blocks->starts);
}
