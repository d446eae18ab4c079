/* slice.h - borrowed bytes, not ended by NUL. */
#pragma once

#include <stdbool.h>
#include <string.h>

struct slice {
    const char *data; /* may be NULL when len is 0 */
    size_t len;
};

#define SLICE(literal) ((struct slice){"" literal, sizeof(literal) - 1})
/* For printf's "%.*s". */
#define SLICE_ARGS(slice) (int)(slice).len, (slice).len ? (slice).data : ""

static inline struct slice slice_of(const char *text)
{
    return (struct slice){text, strlen(text)};
}

static inline struct slice slice_between(const char *start, const char *end)
{
    return (struct slice){start, (size_t)(end - start)};
}

static inline bool slice_equal(struct slice a, struct slice b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

static inline bool slice_is(struct slice a, const char *text)
{
    return slice_equal(a, slice_of(text));
}

static inline bool slice_starts_with(struct slice a, struct slice prefix)
{
    return a.len >= prefix.len && slice_equal((struct slice){a.data, prefix.len}, prefix);
}

static inline bool slice_ends_with(struct slice a, struct slice suffix)
{
    return suffix.len == 0 || (a.len >= suffix.len &&
                               memcmp(a.data + a.len - suffix.len, suffix.data, suffix.len) == 0);
}

/* Orders as unsigned bytes, a prefix first. */
static inline int slice_compare(struct slice a, struct slice b)
{
    size_t common = a.len < b.len ? a.len : b.len;
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

/* White space as XML defines it. */
static inline bool is_blank(char c)
{
    return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

static inline struct slice slice_trim(struct slice s)
{
    while (s.len && is_blank(s.data[0]))
        s = (struct slice){s.data + 1, s.len - 1};
    while (s.len && is_blank(s.data[s.len - 1]))
        s.len--;
    return s;
}
