/* glob(3), shown directories without their hidden names. */
#include <dirent.h>
#include <errno.h>
#include <string.h>

#include "common/fs/local.h"
#include "common/fs/utf8_locale.h"

/* glob gives its callbacks no context. */
static _Thread_local struct error *current_error;

static void *open_directory(const char *path)
{
    return opendir(path);
}

static struct dirent *next_visible(void *directory)
{
    struct dirent *entry;
    do
        entry = readdir(directory);
    while (entry && fs_is_hidden(entry->d_name));
    return entry;
}

static void close_directory(void *directory)
{
    closedir(directory);
}

static int stop_if_unreadable(const char *path, int cause)
{
    errno = cause;
    return cause == ENOENT || cause == ENOTDIR ? 0 : local_cannot_list(path, current_error);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

int local_glob(const char *pattern, glob_t *matches, struct error *err)
{
    *matches = (glob_t){.gl_opendir = open_directory,
                        .gl_readdir = next_visible,
                        .gl_closedir = close_directory,
                        .gl_stat = stat,
                        .gl_lstat = lstat};
    current_error = err;
    locale_t previous = utf8_locale_enter();
    int rc = glob(pattern, GLOB_BRACE | GLOB_NOSORT | GLOB_ALTDIRFUNC, stop_if_unreadable, matches);
    uselocale(previous);
    if (rc == GLOB_NOSPACE)
        return error_set(err, ERR_SYSTEM, "out of memory while matching \"%s\"", pattern);
    if (rc == 0)
        qsort(matches->gl_pathv, matches->gl_pathc, sizeof(char *), compare_paths);
    return rc == GLOB_ABORTED ? -1 : 0;
}
