/* ancestors.h - the elements that are open outside records, in one split. Those that were open at
 * its entry are only assumed, unless the split is confirmed. Zeroed, it is ready for _start. */
#pragma once

#include "common/base/arena.h"
#include "common/base/buf.h"
#include "proto/context.pb-c.h"

struct ancestor {
    size_t name, name_len; /* in ancestors.text */
    uint64_t offset;
};

struct ancestors {
    struct ancestor *items; /* outermost first */
    size_t count, capacity;
    size_t inherited; /* how many of them were open at the entry */
    struct buf text;
    /* The names of the end tags that closed what the split did not open. */
    ProtobufCBinaryData *closed;
    size_t closed_count, closed_capacity;
    struct arena kept;
};

void ancestors_start(struct ancestors *ancestors, const Pb__Context *context);
void ancestors_open(struct ancestors *ancestors, struct slice name, uint64_t offset);
/* Closes the innermost element, whatever its name. If there is none, the split had assumed too few.
 */
void ancestors_close(struct ancestors *ancestors, struct slice name);
/* Sets what effect says was opened and closed, in pointers that last until the next start. */
void ancestors_describe(struct ancestors *ancestors, uint64_t entry_offset, Pb__Effect *effect);
void ancestors_free(struct ancestors *ancestors);

/* A digest of the names, or the whole tags, of a context's ancestors. */
uint64_t ancestors_digest(const Pb__Context *context, bool tags);

static inline struct slice ancestors_name(const struct ancestors *ancestors, size_t i)
{
    return (struct slice){ancestors->text.data + ancestors->items[i].name,
                          ancestors->items[i].name_len};
}
