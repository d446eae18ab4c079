/* filters.h - the ways in which a template can show a value. */
#pragma once

#include "common/base/buf.h"

struct filter_input {
    struct slice text;
    double number;
    double second; /* the number in the second field; 0 if that is unset */
};

/* Appends to out, unescaped. */
void filter_apply(struct slice name, struct filter_input input, struct buf *out);
