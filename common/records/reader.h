/* reader.h - finds the records of one split. One thread for each reader; it serves split after
 * split with the same buffers. */
#pragma once

#include "common/base/buf.h"
#include "common/base/tally.h"
#include "common/base/warnings.h"
#include "common/codec/position.h"
#include "common/conf/conf.h"
#include "common/records/record.h"

struct reader;

/* Checks the options that choose records; a wrong one is an ERR_USAGE. Borrows needs. */
struct reader *reader_new(const struct conf *conf, const struct record_needs *needs,
                          struct error *err);
void reader_free(struct reader *reader); /* accepts NULL */

/* Words what a whole job's tally says of its input: adds warnings, and fails with an ERR_BAD_INPUT
 * that names the elements that are there if the job found no record and may not be empty. */
MUST_CHECK int reader_conclude(const struct reader *reader, const struct tally *tally,
                               struct warnings *warnings, struct error *err);
