/* secret.h - the cluster's pre-shared key: a line of text in a file that only its owner reads. */
#pragma once

#include "common/base/error.h"

struct secret {
    unsigned char bytes[32]; /* SHA-256 of the file's text */
};

/* Makes a random key at path unless one is there. Of several callers at once, one wins. */
MUST_CHECK int secret_ensure(const char *path, struct error *err);
/* A file that is there but unfit, such as one that others can read, is an ERR_USAGE. */
MUST_CHECK int secret_load(const char *path, struct secret *out, struct error *err);
/* Writes 2 * count random hex digits and a NUL. */
MUST_CHECK int secret_random_hex(char *out, size_t count, struct error *err);
