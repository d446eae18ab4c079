/* sink.h - somewhere that bytes go. An implementation has a struct sink as its first member. */
#pragma once

#include "common/base/error.h"
#include "common/base/slice.h"

struct sink {
    /* Takes all of bytes, or fails. Not buffered: callers write large blocks. */
    int (*write)(struct sink *sink, struct slice bytes, struct error *err);
};

MUST_CHECK static inline int sink_write(struct sink *sink, struct slice bytes, struct error *err)
{
    return bytes.len ? sink->write(sink, bytes, err) : 0;
}
