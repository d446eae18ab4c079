/* buf.h - owned bytes that grow. A zeroed struct buf is empty and ready. */
#pragma once

#include "common/base/alloc.h"
#include "common/base/slice.h"

struct buf {
    char *data;
    size_t len, capacity;
};

/* Returns the end of the content, with room for `extra` bytes there. The caller adds to len. */
static inline char *buf_reserve(struct buf *b, size_t extra)
{
    if (UNLIKELY(!b->data || extra > b->capacity - b->len))
        b->data = array_grow(b->data, &b->capacity, b->len + extra, 1);
    return b->data + b->len;
}

static inline void buf_add(struct buf *b, struct slice bytes)
{
    if (bytes.len)
        memcpy(buf_reserve(b, bytes.len), bytes.data, bytes.len);
    b->len += bytes.len;
}

static inline void buf_add_char(struct buf *b, char c)
{
    *buf_reserve(b, 1) = c;
    b->len++;
}

static inline void buf_add_text(struct buf *b, const char *text)
{
    buf_add(b, slice_of(text));
}

static inline struct slice buf_slice(const struct buf *b)
{
    return (struct slice){b->data, b->len};
}

void buf_printf(struct buf *b, const char *format, ...) PRINTF_LIKE(2, 3);
/* The content with a NUL behind it, valid until b changes. */
char *buf_text(struct buf *b);
/* Like buf_text, but the caller frees the result, and b is empty. */
char *buf_take(struct buf *b);
/* Leaves b empty and ready. */
void buf_free(struct buf *b);
