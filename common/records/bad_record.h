/* bad_record.h - the line of JSON that keeps a skipped record. */
#pragma once

#include <stdint.h>

#include "common/records/charset.h"

/* Appends the line. Where `stored` is not valid in its charset, "record" has U+FFFD, and
 * "record_base64" the stored bytes. */
void bad_record_write(struct slice file, uint64_t offset, const char *reason,
                      const struct charset *charset, struct slice stored, struct buf *out);
