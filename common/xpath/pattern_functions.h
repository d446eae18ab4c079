/* pattern_functions.h - matches(), replace() and tokenize(), as in XPath 2. */
#pragma once

#include "common/xpath/functions.h"

/* What one call in an expression compiled last. Zeroed, it is ready. */
struct xpath_pattern {
    struct regex *regex;
    struct buf source, flags;
    struct xpath_pattern *next; /* for its owner */
};

/* Compiles and checks those arguments of call that are constant. A fault is an ERR_USAGE. */
MUST_CHECK int xpath_pattern_prepare(const struct xpath_expr *call, struct error *err);
void xpath_pattern_clear(struct xpath_pattern *pattern);

xpath_body xpath_call_matches, xpath_call_replace, xpath_call_tokenize;
