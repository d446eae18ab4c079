/* streams.h - Hadoop's codecs, for the small whole streams inside a SequenceFile. */
#pragma once

#include "common/base/buf.h"
#include "common/base/error.h"

#define STREAM_DEFAULT_CODEC "org.apache.hadoop.io.compress.DefaultCodec"

struct stream_codec;

/* NULL if tagmill has no equivalent of that Java class. */
const struct stream_codec *stream_codec_named(struct slice class_name);
/* Replaces the content of out. Damage, or more than `limit` bytes, is an ERR_BAD_INPUT. */
MUST_CHECK int stream_decode(const struct stream_codec *codec, struct slice stored, size_t limit,
                             struct buf *out, struct error *err);
