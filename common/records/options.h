/* options.h - the options that every kind of record obeys. */
#pragma once

#include "common/conf/conf.h"
#include "common/records/charset.h"

struct input_options {
    char encoding[CHARSET_NAME_MAX]; /* empty: as each file says */
    uint64_t max_record_size;
    int64_t max_depth, max_entity_ratio;
    const char *dtd_name, *dtd_text; /* of --dtd, borrowed from conf; or NULL */
    bool allow_empty, allow_truncated, html;
    bool allow_siblings, is_detected;
    bool skips_bad;
    int64_t max_bad;
};

/* Puts the text of the --dtd file into conf, so that it travels with the job. */
MUST_CHECK int input_options_ship_dtd(struct conf *conf, struct error *err);

MUST_CHECK int input_options_read(const struct conf *conf, struct input_options *out,
                                  struct error *err);
