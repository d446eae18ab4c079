/* compare.h - the six comparisons. One with nodes holds if it holds for any of them. */
#pragma once

#include "common/xpath/functions.h"

xpath_body xpath_call_compare;

/* True for a comparison that turns no text into a number. */
bool xpath_compares_without_parsing(const struct xpath_expr *call);
