/* bad_record.h - the line of JSON that keeps a skipped record. */
#pragma once

#include <stdint.h>

#include "common/base/buf.h"

/* Appends the line. Where text is not UTF-8, "record" has U+FFFD, and "record_base64" the bytes. */
void bad_record_write(struct slice file, uint64_t offset, const char *reason, struct slice text,
                      struct buf *out);
