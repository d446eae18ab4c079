/* output_file.h - what publishing needs of an output file, beyond output.h. */
#pragma once

#include "common/job/output.h"

/* Replaces the file at path, or is standard output if that is NULL. Gets the header and footer. */
struct output_file *output_open_framed(const struct job *job, const char *path, struct error *err);
/* Formatted rows, which are not compressed yet. */
MUST_CHECK int output_add_text(struct output_file *file, struct slice text, struct error *err);
/* The content of an attempt's file. */
MUST_CHECK int output_add_piece(struct output_file *file, const char *path, struct error *err);

/* For a file that may outlive its run. The first writes the header at once; the second cuts an
 * earlier run's file to size, and goes on there. */
struct output_file *output_open_begun(const struct job *job, const char *path, struct error *err);
struct output_file *output_open_behind(const struct job *job, const char *path, uint64_t size,
                                       struct error *err);
/* A failure removes the file, since its content can no longer be trusted. */
MUST_CHECK int output_sync(struct output_file *file, struct error *err);
/* Frees the file, and leaves it as it is. Accepts NULL. */
void output_leave(struct output_file *file);
