/* bzip2_block.h - decodes bzip2 blocks that start at any bit, and finds where each one ends.
 * Zeroed, it is ready. */
#pragma once

#include <bzlib.h>

#include "common/codec/feed.h"

struct bzip2_block {
    struct buf content; /* of the latest block */
    bz_stream library;
    bool running;
    size_t fed_bit; /* the first that the library has not had, counted from the feed's next byte */
    struct buf aligned;
};

/* Decodes the block whose mark starts at *bit of in's next byte, and verifies its checksum and that
 * a mark follows. Then moves `in` and *bit to that mark. Otherwise sets fault, moves nothing,
 * leaves no content and returns false. */
bool bzip2_block_decode(struct bzip2_block *block, struct feed *in, unsigned *bit,
                        struct fault *fault);
/* Call it before a block that does not directly follow the latest one. */
void bzip2_block_restart(struct bzip2_block *block);
void bzip2_block_free(struct bzip2_block *block);
