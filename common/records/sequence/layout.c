#include "common/records/sequence/layout.h"

enum {
    FIRST_WITH_SYNC = 2,
    FIRST_WITH_COMPRESSION = 3,
    FIRST_WITH_BLOCKS = 4, /* and with Text for class names */
    FIRST_WITH_CODEC = 5,
    FIRST_WITH_METADATA = 6,
    SYNC_ESCAPE = -1,
};

bool sequence_starts(struct slice head)
{
    return head.len > 3 && slice_starts_with(head, SLICE("SEQ")) &&
           head.data[3] >= FIRST_WITH_SYNC && head.data[3] <= FIRST_WITH_METADATA;
}

static void skip_metadata(struct cursor *in)
{
    for (int64_t pairs = cursor_signed(in, 4); pairs > 0 && in->state == CURSOR_GOOD; pairs--) {
        cursor_text(in);
        cursor_text(in);
    }
}

struct sequence_header sequence_read_header(struct cursor *in)
{
    struct slice magic = cursor_bytes(in, 4);
    cursor_require(in, sequence_starts(magic));
    int version = in->state == CURSOR_GOOD ? magic.data[3] : 0;
    struct slice (*read_name)(struct cursor *) =
        version >= FIRST_WITH_BLOCKS ? cursor_text : cursor_old_text;
    struct sequence_header header = {.key = writable_named(read_name(in))};
    header.value = writable_named(read_name(in));
    bool is_compressed = version >= FIRST_WITH_COMPRESSION && cursor_unsigned(in, 1);
    header.has_blocks = version >= FIRST_WITH_BLOCKS && cursor_unsigned(in, 1);
    if (is_compressed)
        header.codec_name =
            version >= FIRST_WITH_CODEC ? cursor_text(in) : SLICE(STREAM_DEFAULT_CODEC);
    cursor_require(in, header.codec_name.len || !(is_compressed || header.has_blocks));
    header.codec = is_compressed ? stream_codec_named(header.codec_name) : NULL;
    if (version >= FIRST_WITH_METADATA)
        skip_metadata(in);
    struct slice marker = cursor_bytes(in, SYNC_SIZE - SYNC_ESCAPE_SIZE);
    memset(header.sync, SYNC_ESCAPE, SYNC_ESCAPE_SIZE);
    if (marker.len)
        memcpy(header.sync + SYNC_ESCAPE_SIZE, marker.data, marker.len);
    return header;
}

static struct sequence_item read_block(struct cursor *in)
{
    struct sequence_item block = {ITEM_BLOCK, .count = cursor_vlong(in)};
    cursor_require(in, block.count >= 0);
    for (int part = 0; part < PART_COUNT; part++)
        block.parts[part] = cursor_text(in);
    return block;
}

static struct sequence_item read_record(struct cursor *in, int64_t len)
{
    struct sequence_item record = {.kind = ITEM_RECORD};
    int64_t key_len = cursor_signed(in, 4);
    cursor_require(in, key_len >= 0 && key_len <= len);
    record.parts[KEYS] = cursor_bytes(in, key_len);
    record.parts[VALUES] = cursor_bytes(in, len - key_len);
    return record;
}

struct sequence_item sequence_read_item(struct cursor *in, const struct sequence_header *header)
{
    int64_t len = cursor_signed(in, 4);
    if (len != SYNC_ESCAPE) {
        cursor_require(in, !header->has_blocks);
        return read_record(in, len);
    }
    const struct slice marker = {header->sync + SYNC_ESCAPE_SIZE, SYNC_SIZE - SYNC_ESCAPE_SIZE};
    cursor_require(in, slice_equal(cursor_bytes(in, (int64_t)marker.len), marker));
    return header->has_blocks ? read_block(in) : (struct sequence_item){.kind = ITEM_SYNC};
}
