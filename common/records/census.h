/* census.h - counts the elements of a split that has no record, so that a job that finds none can
 * say what is there. Zeroed, it is ready. */
#pragma once

#include "common/base/error.h"
#include "common/base/tally.h"

enum { CENSUS_MAX_NAMES = 256 };

struct census {
    struct names names;
    int64_t counts[CENSUS_MAX_NAMES];
};

void census_count(struct census *census, struct slice name);
/* Adds the counts to tally, unless that is NULL, and forgets them. */
void census_take(struct census *census, struct tally *tally);
/* Words the error of a job whose `tags` matched nothing. */
void census_explain(const struct tally *tally, const char *tags, struct error *err);
