/* libbz2 reads only whole streams, does not tell where their blocks lie, and is several times
 * slower. It is left with the obsolete randomised blocks, which Hadoop still writes at times. */
#include "common/codec/bzip2_block.h"

#include <bzlib.h>
#include <isa-l/crc.h>

#include "common/codec/bzip2_marks.h"

enum { CHECKSUM_BITS = 32, ORIGIN_BITS = 24, LONGEST_CONTENT = BZIP2_MAX_BLOCK / 5 * 259 };

/* Gives the library a stream that ends with the block. It verifies the block as soon as it has its
 * last bit, and then asks for more. */
static void decode_randomised(struct bzip2_block *block, size_t first_bit, size_t end_bit)
{
    struct buf stream = {0};
    buf_add_text(&stream, "BZh9");
    for (size_t bit = first_bit; bit < end_bit; bit += 8)
        buf_add_char(&stream, (char)bzip2_bits(buf_slice(&block->reader.copy), bit, 8));
    bz_stream library = {.next_in = stream.data,
                         .avail_in = (unsigned)stream.len,
                         .next_out = buf_reserve(&block->content, LONGEST_CONTENT),
                         .avail_out = LONGEST_CONTENT};
    if (BZ2_bzDecompressInit(&library, 0, 0) != BZ_OK)
        must_alloc(NULL);
    int rc = BZ2_bzDecompress(&library);
    must_alloc(rc == BZ_MEM_ERROR ? NULL : block);
    block->content.len = rc == BZ_OK ? LONGEST_CONTENT - library.avail_out : 0;
    BZ2_bzDecompressEnd(&library);
    buf_free(&stream);
}

/* Leaves the reader behind the mark that follows the block. */
static bool decode(struct bzip2_block *block)
{
    struct bzip2_reader *reader = &block->reader;
    size_t first_bit = reader->at;
    if (bzip2_take(reader, BZIP2_MARK_BITS) != BZIP2_BLOCK_MARK)
        return false;
    uint64_t checksum = bzip2_take(reader, CHECKSUM_BITS), is_randomised = bzip2_take(reader, 1),
             origin = bzip2_take(reader, ORIGIN_BITS);
    if (!bzip2_read_column(reader, &block->column) || origin >= block->column.bytes.len)
        return false;
    size_t end_bit = reader->at;
    uint64_t mark = bzip2_take(reader, BZIP2_MARK_BITS);
    if (bzip2_ran_out(reader) || (mark != BZIP2_BLOCK_MARK && mark != BZIP2_END_MARK))
        return false;
    if (is_randomised)
        decode_randomised(block, first_bit, end_bit);
    else
        bzip2_unsort(&block->unsorter, &block->column, (uint32_t)origin, &block->content);
    return block->content.len &&
           crc32_ieee(0, (const uint8_t *)block->content.data, block->content.len) == checksum;
}

bool bzip2_block_decode(struct bzip2_block *block, struct feed *in, unsigned *bit,
                        struct fault *fault)
{
    struct bzip2_reader *reader = &block->reader;
    reader->in = in;
    reader->at = *bit;
    reader->copy.len = block->content.len = 0;
    if (decode(block)) {
        size_t end_bit = reader->at - BZIP2_MARK_BITS;
        feed_skip(in, end_bit / 8);
        *bit = end_bit % 8;
        return true;
    }
    if (8 * feed_peek(in, reader->at / 8 + 1).len < reader->at)
        feed_fail_cut_off(in, "bzip2", fault);
    else
        fault_damaged(fault, "bzip2", in->offset,
                      "the block that starts there cannot be decoded, or fails its checksum");
    block->content.len = 0;
    return false;
}

void bzip2_block_free(struct bzip2_block *block)
{
    buf_free(&block->content);
    buf_free(&block->reader.copy);
    buf_free(&block->column.bytes);
    bzip2_unsorter_free(&block->unsorter);
}
