/* zlib (RFC 1950), which is Hadoop's ".deflate". ISA-L reads past the end of such a stream. */
#include <zlib.h>

#include "common/codec/compression.h"
#include "common/codec/members.h"

/* Its header is short, and "x^" is one too, so only those count that start no text. */
static bool is_zlib(struct slice head)
{
    return slice_starts_with(head, SLICE("\x78\x01")) || slice_starts_with(head, SLICE("\x78\x9c"));
}

static bool starts_member(struct slice bytes)
{
    return members_may_start_with(bytes, SLICE("\x78"));
}

static int move_bytes(z_stream *stream, struct transfer *transfer, int (*step)(z_stream *, int),
                      int flush)
{
    stream->next_in = (Bytef *)transfer->in.data;
    stream->avail_in = (uInt)transfer->in.len;
    stream->next_out = (Bytef *)transfer->out;
    stream->avail_out = (uInt)transfer->room;
    int rc = step(stream, flush);
    transfer->taken = transfer->in.len - stream->avail_in;
    transfer->given = transfer->room - stream->avail_out;
    return rc;
}

static enum transfer_result result_of(int rc)
{
    if (rc == Z_STREAM_END)
        return TRANSFER_ENDED;
    return rc == Z_OK || rc == Z_BUF_ERROR ? TRANSFER_MORE : TRANSFER_FAILED;
}

static void *new_inflater(void)
{
    z_stream *stream = xcalloc(1, sizeof *stream);
    return must_alloc(inflateInit(stream) == Z_OK ? stream : NULL);
}

static bool begin_member(void *state, struct feed *in)
{
    (void)in;
    return inflateReset(state) == Z_OK;
}

static enum transfer_result decode(void *state, struct transfer *transfer, const char **cause)
{
    z_stream *stream = state;
    int rc = move_bytes(stream, transfer, inflate, Z_NO_FLUSH);
    *cause = stream->msg ? stream->msg : "it is not valid deflate data";
    return result_of(rc);
}

static void free_inflater(void *state)
{
    inflateEnd(state);
    free(state);
}

static struct producer *decode_members(struct feed *in, struct blocks *blocks)
{
    static const struct member_format format = {
        "zlib", starts_member, is_zlib, new_inflater, begin_member, decode, free_inflater};
    return members_decode(&format, in, blocks);
}

const struct codec zlib_codec = {.name = "zlib", .recognises = is_zlib, .decode = decode_members};

static void *new_deflater(void)
{
    z_stream *stream = xcalloc(1, sizeof *stream);
    return must_alloc(deflateInit(stream, Z_DEFAULT_COMPRESSION) == Z_OK ? stream : NULL);
}

static enum transfer_result encode(void *state, struct transfer *transfer, bool last)
{
    return result_of(move_bytes(state, transfer, deflate, last ? Z_FINISH : Z_NO_FLUSH));
}

static void free_deflater(void *state)
{
    deflateEnd(state);
    free(state);
}

const struct compression zlib_compression = {".deflate", NULL, new_deflater, encode, free_deflater};
