/* regex.h - a PCRE2 pattern over UTF-8, compiled to machine code. One thread for each. */
#pragma once

#include "common/base/error.h"
#include "common/base/slice.h"

struct regex;

/* flags are XPath's: any of s, m, i, x and q. A fault is an ERR_USAGE. */
struct regex *regex_new(struct slice pattern, struct slice flags, struct error *err);
void regex_free(struct regex *regex); /* accepts NULL */

/* Not counting group 0, the whole match. */
size_t regex_group_count(const struct regex *regex);
/* NULL if it has none. */
const char *regex_group_name(const struct regex *regex, size_t group);

/* Searches valid UTF-8 from an offset. Returns 1 or 0, or -1 if the search was too costly. */
MUST_CHECK int regex_find(struct regex *regex, struct slice text, size_t from, struct error *err);
/* Of the last match. Its data is NULL if the group took no part, or if there is no such group. */
struct slice regex_group(const struct regex *regex, size_t group);
