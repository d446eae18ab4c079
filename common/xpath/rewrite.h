/* rewrite.h - spells a syntax tree as XPath for libxml2. Whatever libxml2 lacks, or would do in
 * another way than the matcher, becomes a call back to us that names its part by number. */
#pragma once

#include "common/base/buf.h"
#include "common/xpath/syntax.h"

/* (part, args...): a constant, a call's value, a filter's operand in true document order, or the
 * document at which an absolute path starts. */
#define XPATH_CALLBACK_VALUE "tagmill-value"
/* (part): whether the context node passes the step's test. */
#define XPATH_CALLBACK_NAMED "tagmill-named"

struct xpath_parts {
    const void **items; /* an xpath_expr or an xpath_step, as the callback says */
    size_t count, capacity;
};

/* Appends to out and to parts. */
void xpath_rewrite(const struct xpath_expr *expr, struct xpath_parts *parts, struct buf *out);
