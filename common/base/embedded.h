/* embedded.h - files of the source tree that are compiled into the program. */
#pragma once

#include "common/base/slice.h"

struct embedded_file {
    const char *path;     /* from the root of the source tree */
    struct slice content; /* has a NUL behind it */
};

/* Made by cmake/Embed.cmake. Ends with a NULL path. */
extern const struct embedded_file embedded_files[];

/* NULL if there is no such file. */
static inline const struct embedded_file *embedded_find(const char *path)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (strcmp(file->path, path) == 0)
            return file;
    return NULL;
}
