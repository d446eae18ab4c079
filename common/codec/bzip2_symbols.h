/* bzip2_symbols.h - the first half of decoding a bzip2 block: from its bits, through Huffman codes
 * and move-to-front, to the last column of its sorted rotations. */
#pragma once

#include "common/codec/feed.h"

enum { BZIP2_MAX_BLOCK = 900 * 1000 }; /* the largest block size admits all others */

/* A padded copy of a feed's next bytes, which grows as it is read. Set `in` and `at`. */
struct bzip2_reader {
    struct feed *in;
    size_t at; /* in bits, from the feed's next byte */
    struct buf copy;
};

/* Takes 1 to 56 bits. Behind the end of the feed they are 0. */
uint64_t bzip2_take(struct bzip2_reader *reader, unsigned count);

static inline bool bzip2_ran_out(const struct bzip2_reader *reader)
{
    return reader->at > 8 * reader->copy.len;
}

struct bzip2_column {
    struct buf bytes;
    uint32_t counts[256]; /* of each value among them */
};

/* Reads from the map of used bytes through the end of the block. False if the bits are wrong, or
 * run out. */
bool bzip2_read_column(struct bzip2_reader *reader, struct bzip2_column *out);
