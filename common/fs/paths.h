/* paths.h - paths, with no slash at their end. A URL is absolute, and has no links. The caller
 * frees each new one. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"

char *path_absolute(const char *path, struct error *err);
/* These two take absolute paths. */
char *path_parent(const char *path);
const char *path_name(const char *path);

/* Follows the last name of an absolute path for as long as it is a link to a file, to a directory
 * or to nothing. */
char *path_behind_links(const char *path);
/* An absolute path with no link in as much of it as exists. */
char *path_resolved(const char *path);
/* Compares only the text. True also for dir itself. */
bool path_is_within(const char *path, const char *dir);
