#include "common/job/side_files.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/files.h"
#include "common/job/paths.h"
#include "common/job/staging.h"

char *side_files_dir(const char *staging_file)
{
    return xasprintf("%s" ATTEMPT_SIDE_FILES, staging_file);
}

static int move(const char *from, const char *to, struct error *err);

static int move_child(void *context, const char *from, const char *name, struct error *err)
{
    char *to = xasprintf("%s/%s", (const char *)context, name);
    int rc = move(from, to, err);
    free(to);
    return rc;
}

static int move(const char *from, const char *to, struct error *err)
{
    struct stat info, other;
    if (lstat(from, &info) < 0)
        return errno == ENOENT ? 0 : error_errno(err, "could not publish \"%s\"", from);
    if (lstat(to, &other) == 0 && !(S_ISDIR(info.st_mode) && S_ISDIR(other.st_mode))) {
        error_set(err, ERR_BAD_INPUT, "the output would have two files named \"%s\"",
                  path_name(to));
        return error_hint(err, "Put $mapred_task_partition into the name of each file that a "
                               "command writes to $mapred_work_output_dir.");
    }
    if (S_ISDIR(info.st_mode))
        return files_make_dirs(to, 0777, err) < 0 ||
                       files_each(from, move_child, (void *)to, err) < 0
                   ? -1
                   : files_sync(to, err);
    if (S_ISREG(info.st_mode) && files_sync(from, err) < 0)
        return -1;
    return rename(from, to) < 0 ? error_errno(err, "could not publish \"%s\"", from) : 0;
}

int side_files_publish(const char *staging_file, const char *dir, struct error *err)
{
    char *from = side_files_dir(staging_file);
    int rc = move(from, dir, err);
    free(from);
    return rc;
}

int side_files_publish_noted(const char *staging, const struct tally *tally, const char *dir,
                             struct error *err)
{
    int rc = 0;
    for (size_t i = 0; rc == 0 && tally && i < tally->count; i++) {
        if (strcmp(tally->entries[i].group, NOTES_SIDE_FILES) != 0)
            continue;
        char *path = xasprintf("%s/%s", staging, tally->entries[i].name);
        rc = side_files_publish(path, dir, err);
        free(path);
    }
    return rc;
}
