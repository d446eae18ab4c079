/* warnings.h - what a finished job has to say to its user. Zeroed, it is ready. */
#pragma once

#include "common/base/alloc.h"

struct warnings {
    char **items;
    size_t count, capacity;
};

/* Takes over text, which came from xasprintf. */
static inline void warnings_add(struct warnings *warnings, char *text)
{
    ARRAY_RESERVE(warnings->items, warnings->capacity, warnings->count + 1);
    warnings->items[warnings->count++] = text;
}

static inline void warnings_free(struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->count; i++)
        free(warnings->items[i]);
    free(warnings->items);
    *warnings = (struct warnings){0};
}
