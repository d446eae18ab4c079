/* fallback.h - has libxml2 evaluate the parts of an expression that the matcher does not cover. */
#pragma once

#include "common/xpath/run.h"
#include "common/xpath/syntax.h"

/* One thread at a time for each. */
struct xpath_libxml2 *xpath_libxml2_new(void);
void xpath_libxml2_free(struct xpath_libxml2 *libxml2); /* accepts NULL */

/* Borrows expr; libxml2 owns the result. A fault is an ERR_USAGE. */
struct xpath_fallback *xpath_fallback_compile(struct xpath_libxml2 *libxml2,
                                              const struct xpath_expr *expr, struct error *err);
/* As xpath_match. */
struct xpath_value xpath_fallback_evaluate(struct xpath_run *run,
                                           const struct xpath_fallback *fallback,
                                           const struct xpath_focus *focus);
