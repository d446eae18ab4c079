/* bzip2_unsort.h - the second half of decoding a bzip2 block: undoes the Burrows-Wheeler transform,
 * and then the coding of runs. Zeroed, it is ready. */
#pragma once

#include "common/codec/bzip2_symbols.h"

struct bzip2_unsorter {
    uint32_t *links;
    size_t link_capacity;
    struct buf pieces;
};

/* Appends the block's content to out, and spoils the column. origin is below its length. */
void bzip2_unsort(struct bzip2_unsorter *unsorter, struct bzip2_column *column, uint32_t origin,
                  struct buf *out);
void bzip2_unsorter_free(struct bzip2_unsorter *unsorter);
