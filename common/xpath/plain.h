/* plain.h - the tight loop for the commonest columns: a/b[2]/c and a/@b, from an element or the
 * document. It finds the first match and whether there is a second, and lists no nodes. */
#pragma once

#include "common/xpath/run.h"
#include "common/xpath/syntax.h"

bool xpath_is_plain(const struct xpath_expr *expr);
/* Returns 0, 1 or, for several matches, 2; sets *first to the string value of the first. */
size_t xpath_plain_first(struct xpath_run *run, const struct xpath_expr *path, uint32_t context,
                         struct slice *first);
