/* signature.h - AWS Signature Version 4. libcurl's own sorts x-amz-copy-source behind
 * x-amz-copy-source-range, and so cannot copy a part of an object. */
#pragma once

#include <time.h>

#include "common/base/names.h"
#include "common/fs/remote/http.h"
#include "common/fs/s3/account.h"

/* Adds the lines that sign a request to `headers`, which holds its others as "name: value", with
 * the names in lower case. The URL is canonical: encoded as by http_add_encoded, and with its
 * parameters sorted, each with an "=". */
void s3_sign(const struct s3_account *account, const struct http_request *request, time_t now,
             struct names *headers);
/* Takes over line. */
void s3_add_header(struct names *headers, char *line);
void s3_add_hex(struct buf *out, const unsigned char *bytes, size_t len);
