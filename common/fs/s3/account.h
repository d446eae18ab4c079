/* account.h - where this host finds S3, and as whom: from the AWS_* variables and the shared files,
 * as AWS's own tools do. No error holds a key. */
#pragma once

#include "common/base/error.h"
#include "common/base/slice.h"

/* What is not set is empty. */
struct s3_account {
    char key_id[256], secret[256], token[8192]; /* no key: requests are not signed */
    char region[64];
    char endpoint[512]; /* http[s]://HOST[:PORT][/PATH]; none: AWS itself */
    char ca_file[1024];
};

/* Reads the files anew each time, so that a daemon sees keys that have been renewed. */
MUST_CHECK int s3_account_load(struct s3_account *out, struct error *err);
bool s3_is_region(struct slice name);
/* The URL of a bucket, with no slash at its end. The caller frees it. */
char *s3_bucket_url(const struct s3_account *account, struct slice bucket);
