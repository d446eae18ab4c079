/* copy.h - copies files and trees, within a store or from one to another. */
#pragma once

#include "common/fs/writer.h"

/* Makes or replaces `to`, whose directory must be there, so that it appears whole or not at all,
 * and is durable. progress may be NULL. */
MUST_CHECK int fs_copy_file(const Pb__Input *from, const char *to, struct fs_progress *progress,
                            struct error *err);
/* Likewise, with what `fill` writes. */
MUST_CHECK int fs_replace(const char *path,
                          int (*fill)(struct fs_writer *writer, const void *context,
                                      struct error *err),
                          const void *context, struct error *err);
/* A file, or a directory with all below it. */
MUST_CHECK int fs_copy(const struct fs_entry *from, const char *to, struct error *err);
/* Renames where the store can. Elsewhere it copies, and `from` stays. */
MUST_CHECK int fs_rename_or_copy(const char *from, const char *to, struct error *err);
/* Refuses what can be neither copied nor entered. */
MUST_CHECK int fs_check_copyable(const struct fs_entry *entry, const char *root, struct error *err);
/* 1 if two files have the same bytes, or 0, or -1. */
MUST_CHECK int fs_same_content(const Pb__Input *a, const Pb__Input *b, struct fs_progress *progress,
                               struct error *err);
