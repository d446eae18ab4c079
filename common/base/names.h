/* names.h - numbers distinct byte strings 0, 1, 2 ... in order of first appearance.
 * With an array beside it, this is a hash map that remembers its order. Zeroed, it is ready. */
#pragma once

#include <stdint.h>

#include "common/base/arena.h"

#define NAMES_ABSENT SIZE_MAX

struct names {
    struct slice *items; /* copies, each with a NUL behind it, that never move */
    size_t count, capacity;
    uint32_t *slots;
    size_t slot_count;
    struct arena bytes;
};

/* The number of name, or NAMES_ABSENT. */
size_t names_find(const struct names *names, struct slice name);
/* The number of name, which is the old count if it is new. */
size_t names_add(struct names *names, struct slice name);
/* Leaves names empty and ready. */
void names_free(struct names *names);
