/* bzip2_block.h - decodes bzip2 blocks that start at any bit, and finds where each one ends.
 * Zeroed, it is ready. */
#pragma once

#include "common/codec/bzip2_unsort.h"

struct bzip2_block {
    struct buf content; /* of the latest block */
    struct bzip2_reader reader;
    struct bzip2_column column;
    struct bzip2_unsorter unsorter;
};

/* Decodes the block whose mark starts at *bit of in's next byte, and verifies its checksum and that
 * a mark follows. Then moves `in` and *bit to that mark. Otherwise sets fault, moves nothing,
 * leaves no content and returns false. */
bool bzip2_block_decode(struct bzip2_block *block, struct feed *in, unsigned *bit,
                        struct fault *fault);
void bzip2_block_free(struct bzip2_block *block);
