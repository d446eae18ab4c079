/* suggest.h - finds the name that a mistyped one was probably meant to be. */
#pragma once

#include "common/base/slice.h"

/* Set `typed`, and leave the rest zero. */
struct suggestion {
    struct slice typed;
    const char *name; /* the best so far; NULL if none is close */
    size_t distance;
};

/* Borrows name. Leading dashes do not count. */
void suggestion_consider(struct suggestion *best, const char *name);
