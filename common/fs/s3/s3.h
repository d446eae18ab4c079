/* s3.h - the parts of s3_store. */
#pragma once

#include "common/fs/s3/call.h"
#include "common/fs/store.h"

int s3_stat(const char *path, struct fs_status *out, struct error *err);
int s3_list(const char *dir, const char *prefix, struct fs_entries *out, struct error *err);
int s3_walk(const char *dir, bool with_hidden, struct fs_entries *out, struct error *err);
/* Adds the path of every key below dir, markers of directories too. */
MUST_CHECK int s3_list_keys(const char *dir, struct fs_entries *out, struct error *err);

struct fs_writer *s3_create(const char *path, struct error *err);
int s3_write(struct fs_writer *writer, struct slice bytes, struct error *err);
int s3_append(struct fs_writer *writer, const Pb__Input *input, struct error *err);
int s3_finish(struct fs_writer *writer, struct error *err);
void s3_release(struct fs_writer *writer, bool aborts);
int s3_copy(const Pb__Input *from, const char *to, struct error *err);
void s3_abort_uploads(const char *path);
