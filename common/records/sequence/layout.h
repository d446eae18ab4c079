/* layout.h - the framing of a SequenceFile, versions 2 to 6: a header, then records or blocks of
 * them, with sync marks in between. Nothing here reads a file or allocates. */
#pragma once

#include "common/records/sequence/streams.h"
#include "common/records/sequence/writables.h"

enum { SYNC_ESCAPE_SIZE = 4, SYNC_SIZE = SYNC_ESCAPE_SIZE + 16 };

struct sequence_header {
    const struct writable *key, *value;
    struct slice codec_name;          /* empty if nothing is compressed */
    const struct stream_codec *codec; /* NULL also if it is unknown */
    bool has_blocks;
    char sync[SYNC_SIZE]; /* as it stands between records */
};

/* True if the first bytes of a file are those of a SequenceFile. */
bool sequence_starts(struct slice head);
/* The result borrows from the cursor's bytes, and is only good if the cursor then is. */
struct sequence_header sequence_read_header(struct cursor *in);

enum sequence_part { KEY_LENGTHS, KEYS, VALUE_LENGTHS, VALUES, PART_COUNT };

/* What follows the header, over and over. */
struct sequence_item {
    enum { ITEM_SYNC, ITEM_RECORD, ITEM_BLOCK } kind;
    int64_t count;                  /* of a block's records */
    struct slice parts[PART_COUNT]; /* as stored; a record has only KEYS and VALUES */
};

/* A block includes the sync mark before it. */
struct sequence_item sequence_read_item(struct cursor *in, const struct sequence_header *header);
