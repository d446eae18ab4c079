#include "common/base/names.h"

#include <xxhash.h>

/* A slot holds a name's number plus one, or 0 when it is free. */
static uint32_t *slot_for(const struct names *names, struct slice name)
{
    size_t mask = names->slot_count - 1;
    size_t at = XXH3_64bits(name.data, name.len) & mask;
    while (names->slots[at] && !slice_equal(names->items[names->slots[at] - 1], name))
        at = (at + 1) & mask;
    return &names->slots[at];
}

static void grow(struct names *names)
{
    free(names->slots);
    names->slot_count = MAX(names->slot_count * 2, 16);
    names->slots = xcalloc(names->slot_count, sizeof *names->slots);
    for (size_t i = 0; i < names->count; i++)
        *slot_for(names, names->items[i]) = (uint32_t)i + 1;
}

size_t names_find(const struct names *names, struct slice name)
{
    uint32_t slot = names->count ? *slot_for(names, name) : 0;
    return slot ? slot - 1 : NAMES_ABSENT;
}

size_t names_add(struct names *names, struct slice name)
{
    if (names->count * 2 >= names->slot_count)
        grow(names);
    uint32_t *slot = slot_for(names, name);
    if (!*slot) {
        ARRAY_RESERVE(names->items, names->capacity, names->count + 1);
        names->items[names->count++] = arena_copy(&names->bytes, name);
        *slot = (uint32_t)names->count;
    }
    return *slot - 1;
}

void names_free(struct names *names)
{
    free(names->items);
    free(names->slots);
    arena_free(&names->bytes);
    *names = (struct names){0};
}
