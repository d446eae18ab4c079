/* local.h - what the parts of the local store share. */
#pragma once

#include <glob.h>
#include <sys/stat.h>

#include "common/fs/store.h"

#define LOCAL_STANDARD_INPUT "/dev/stdin"

/* A file's Input.version. The caller frees it. */
char *local_version(const struct stat *status);

MUST_CHECK int local_list(const char *pattern, struct listing *listing, struct error *err);

/* The paths that pattern matches, in byte order; perhaps none. A wildcard matches no hidden name.
 * The caller calls globfree, also after a failure. */
MUST_CHECK int local_glob(const char *pattern, glob_t *matches, struct error *err);

/* The error for a path that cannot be listed, from errno. Returns -1. */
int local_cannot_list(const char *path, struct error *err);
