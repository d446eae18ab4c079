/* matcher.h - evaluates a planned expression on the record's index. */
#pragma once

#include "common/xpath/run.h"
#include "common/xpath/syntax.h"

#define XPATH_ANY_CONTEXT UINT32_MAX

/* The values of an expression that depends only on an ancestor of the context node. */
struct xpath_memo {
    uint32_t levels; /* how far up that ancestor is, or XPATH_ANY_CONTEXT */
    uint64_t serial; /* of the record that values is for */
    struct xpath_value **values;
};

/* The value lasts until the run's scratch is rewound. Its nodes may be shared: do not reorder. */
struct xpath_value xpath_match(struct xpath_run *run, const struct xpath_expr *expr,
                               const struct xpath_focus *focus);
