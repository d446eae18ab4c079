/* gzip (RFC 1952) through ISA-L, and BGZF: gzip whose small members carry a "BC" field, by which
 * they can be found from anywhere. */
#include <isa-l/igzip_lib.h>

#include "common/codec/compression.h"
#include "common/codec/members.h"

#define GZIP_MAGIC "\x1f\x8b\x08"

enum { FLAGS_AT = 3, FIXED_HEADER_SIZE = 10, FIRST_FIELD_AT = 12 };
enum { HAS_HEADER_CRC = 2, HAS_EXTRA = 4, HAS_NAME = 8, HAS_COMMENT = 16 };

static bool starts_member(struct slice bytes)
{
    return members_may_start_with(bytes, SLICE(GZIP_MAGIC));
}

static bool starts_bgzf_member(struct slice bytes)
{
    return bytes.len >= FIRST_FIELD_AT + 4 && starts_member(bytes) &&
           bytes.data[FLAGS_AT] == HAS_EXTRA &&
           memcmp(bytes.data + FIRST_FIELD_AT, "BC\x02\0", 4) == 0;
}

static size_t find_bgzf_member(struct slice bytes)
{
    const char *end = bytes.data + bytes.len;
    for (const char *at = bytes.data; (at = memchr(at, GZIP_MAGIC[0], end - at)); at++)
        if (starts_bgzf_member(slice_between(at, end)))
            return at - bytes.data;
    return bytes.len;
}

static bool skip_extra(struct feed *in)
{
    struct slice bytes = feed_peek(in, 2);
    return bytes.len >= 2 && feed_skip(in, 2 + little_endian(bytes.data, 2));
}

static bool skip_text(struct feed *in)
{
    for (struct slice bytes; (bytes = feed_peek(in, 1)).len; feed_skip(in, bytes.len)) {
        const char *nul = memchr(bytes.data, 0, bytes.len);
        if (nul)
            return feed_skip(in, nul + 1 - bytes.data);
    }
    return false;
}

/* isal_inflate 2.30 loses its place in a header that straddles two of its inputs. */
static bool skip_header(struct feed *in)
{
    struct slice header = feed_peek(in, FIXED_HEADER_SIZE);
    if (header.len < FIXED_HEADER_SIZE)
        return false;
    char flags = header.data[FLAGS_AT];
    return feed_skip(in, FIXED_HEADER_SIZE) && (!(flags & HAS_EXTRA) || skip_extra(in)) &&
           (!(flags & HAS_NAME) || skip_text(in)) && (!(flags & HAS_COMMENT) || skip_text(in)) &&
           (!(flags & HAS_HEADER_CRC) || feed_skip(in, 2));
}

static void *new_inflater(void)
{
    return xmalloc(sizeof(struct inflate_state));
}

static bool begin_member(void *state, struct feed *in)
{
    struct inflate_state *inflater = state;
    isal_inflate_init(inflater);
    inflater->crc_flag = ISAL_GZIP_NO_HDR_VER;
    return skip_header(in);
}

static enum transfer_result decode(void *state, struct transfer *transfer, const char **cause)
{
    struct inflate_state *inflater = state;
    inflater->next_in = (uint8_t *)transfer->in.data;
    inflater->avail_in = transfer->in.len;
    inflater->next_out = (uint8_t *)transfer->out;
    inflater->avail_out = transfer->room;
    int rc = isal_inflate(inflater);
    transfer->taken = transfer->in.len - inflater->avail_in;
    transfer->given = transfer->room - inflater->avail_out;
    if (rc == ISAL_DECOMP_OK)
        return inflater->block_state == ISAL_BLOCK_FINISH ? TRANSFER_ENDED : TRANSFER_MORE;
    *cause = rc == ISAL_INCORRECT_CHECKSUM ? "the checksum or length does not match"
                                           : "it is not valid deflate data";
    return TRANSFER_FAILED;
}

static struct producer *decode_members(struct feed *in, struct blocks *blocks)
{
    static const struct member_format format = {
        "gzip", starts_member, starts_bgzf_member, new_inflater, begin_member, decode, free};
    return members_decode(&format, in, blocks);
}

const struct codec gzip_codec = {
    .name = "gzip", .magic = {GZIP_MAGIC, 2}, .decode = decode_members};

const struct codec bgzf_codec = {.name = "bgzf",
                                 .recognises = starts_bgzf_member,
                                 .decode = decode_members,
                                 .find_block = find_bgzf_member};

struct deflater {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
    bool has_begun;
};

static void *new_deflater(void)
{
    struct deflater *deflater = xcalloc(1, sizeof *deflater);
    isal_deflate_init(&deflater->stream);
    deflater->stream.gzip_flag = IGZIP_GZIP;
    deflater->stream.level = 2;
    deflater->stream.level_buf = deflater->tables;
    deflater->stream.level_buf_size = sizeof deflater->tables;
    return deflater;
}

static enum transfer_result encode(void *state, struct transfer *transfer, bool last)
{
    struct deflater *deflater = state;
    struct isal_zstream *stream = &deflater->stream;
    enum { OPENING = 8 };
    /* On a stream's first byte, ISA-L's main loop hashes the stream's own address, and so the same
     * rows would now and then give other bytes. A few bytes and a flush go round that loop. */
    bool is_first = !deflater->has_begun && transfer->in.len > OPENING;
    deflater->has_begun = true;
    size_t offered = is_first ? OPENING : transfer->in.len;
    stream->flush = is_first ? SYNC_FLUSH : NO_FLUSH;
    stream->next_in = (uint8_t *)transfer->in.data;
    stream->avail_in = offered;
    stream->next_out = (uint8_t *)transfer->out;
    stream->avail_out = transfer->room;
    stream->end_of_stream = last && !is_first;
    if (isal_deflate(stream) != COMP_OK)
        return TRANSFER_FAILED;
    transfer->taken = offered - stream->avail_in;
    transfer->given = transfer->room - stream->avail_out;
    return stream->internal_state.state == ZSTATE_END ? TRANSFER_ENDED : TRANSFER_MORE;
}

const struct compression gzip_compression = {".gz", "gzip", new_deflater, encode, free};
