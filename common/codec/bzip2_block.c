/* libbz2 reads only whole streams, and does not tell where their blocks lie. So it is given a
 * stream header, and then the file's bits, shifted into bytes, up to one mark at a time. It gives
 * output exactly when it has had a block's last bit: a mark that brings none was a chance one. */
#include "common/codec/bzip2_block.h"

#include "common/codec/bzip2_marks.h"
#include "common/codec/transfer.h"

enum { OUTPUT_STEP = 256 << 10 };

/* False if the library finds the bytes wrong. */
static bool run_library(struct bzip2_block *block, struct slice bytes)
{
    bz_stream *library = &block->library;
    library->next_in = (char *)bytes.data;
    library->avail_in = bytes.len;
    do {
        library->next_out = buf_reserve(&block->content, OUTPUT_STEP);
        library->avail_out = OUTPUT_STEP;
        int rc = BZ2_bzDecompress(library);
        must_alloc(rc == BZ_MEM_ERROR ? NULL : library);
        if (rc != BZ_OK)
            return false;
        block->content.len += OUTPUT_STEP - library->avail_out;
    } while (library->avail_in > 0 || library->avail_out == 0);
    return true;
}

static bool start_library(struct bzip2_block *block, unsigned bit)
{
    block->library = (bz_stream){0};
    must_alloc(BZ2_bzDecompressInit(&block->library, 0, 0) == BZ_OK ? block : NULL);
    block->running = true;
    block->fed_bit = bit;
    return run_library(block, SLICE("BZh9")); /* the largest block size admits all others */
}

/* Gives the library every bit before end_bit, and up to 7 more to fill a byte. */
static bool give_bits(struct bzip2_block *block, struct feed *in, size_t end_bit)
{
    if (end_bit <= block->fed_bit)
        return true;
    size_t first = block->fed_bit / 8, count = (end_bit - block->fed_bit + 7) / 8;
    unsigned shift = block->fed_bit % 8;
    struct slice bytes = feed_peek(in, first + count + 1);
    const uint8_t *from = (const uint8_t *)bytes.data + first;
    char *aligned = buf_reserve(&block->aligned, count);
    for (size_t i = 0; i + 1 < count; i++)
        aligned[i] = (char)(from[i] << shift | from[i + 1] >> (8 - shift));
    block->fed_bit += count * 8;
    aligned[count - 1] = (char)bzip2_bits(bytes, block->fed_bit - 8, 8); /* the file may end */
    return run_library(block, (struct slice){aligned, count});
}

/* Decodes a block, and sets *end_bit to the mark behind it. MORE means that `in` ran out. */
static enum transfer_result decode_to_mark(struct bzip2_block *block, struct feed *in,
                                           size_t from_bit, size_t *end_bit)
{
    for (;;) {
        struct slice bytes = feed_peek(in, (from_bit + BZIP2_MARK_BITS + 7) / 8);
        if (bytes.len * 8 < from_bit + BZIP2_MARK_BITS)
            return TRANSFER_MORE;
        *end_bit = bzip2_find_mark(bytes, from_bit);
        bool found = *end_bit != BZIP2_NO_MARK;
        from_bit = 1 + (found ? *end_bit : bytes.len * 8 - BZIP2_MARK_BITS);
        /* Without a mark, the library gets no bit that has not been searched. */
        if (!give_bits(block, in, found ? *end_bit : from_bit - 8))
            return TRANSFER_FAILED;
        /* A block that ends before the mark shows when the library reads what follows it. */
        if (block->content.len > 0)
            return found && give_bits(block, in, *end_bit + BZIP2_MARK_BITS) ? TRANSFER_ENDED
                                                                             : TRANSFER_FAILED;
    }
}

bool bzip2_block_decode(struct bzip2_block *block, struct feed *in, unsigned *bit,
                        struct fault *fault)
{
    size_t end_bit = 0;
    block->content.len = 0;
    enum transfer_result result = block->running || start_library(block, *bit)
                                      ? decode_to_mark(block, in, *bit + BZIP2_MARK_BITS, &end_bit)
                                      : TRANSFER_FAILED;
    if (result == TRANSFER_ENDED) {
        feed_skip(in, end_bit / 8);
        block->fed_bit -= end_bit / 8 * 8;
        *bit = end_bit % 8;
        return true;
    }
    if (result == TRANSFER_MORE)
        feed_fail_cut_off(in, "bzip2", fault);
    else
        fault_damaged(fault, "bzip2", in->offset,
                      "the block that starts there cannot be decoded, or fails its checksum");
    block->content.len = 0;
    return false;
}

void bzip2_block_restart(struct bzip2_block *block)
{
    if (block->running)
        BZ2_bzDecompressEnd(&block->library);
    block->running = false;
}

void bzip2_block_free(struct bzip2_block *block)
{
    bzip2_block_restart(block);
    buf_free(&block->content);
    buf_free(&block->aligned);
}
