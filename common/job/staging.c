#include "common/job/staging.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/files.h"
#include "common/job/output_file.h"
#include "common/job/paths.h"

char *staging_path(const Pb__Plan *plan, const char *name)
{
    return xasprintf("%s/%s", plan->staging, name);
}

char *output_attempt_path(const Pb__Plan *plan, const char *attempt)
{
    return staging_path(plan, attempt);
}

int staging_inode(const char *path, uint64_t *inode, struct error *err)
{
    struct stat info;
    bool found = lstat(path, &info) == 0;
    *inode = found ? info.st_ino : 0;
    return found || errno == ENOENT ? 0 : error_errno(err, "could not look at \"%s\"", path);
}

uint64_t staging_first_inode(const Pb__Plan *plan)
{
    const char *dash = strrchr(plan->staging, '-');
    return dash ? strtoull(dash + 1, NULL, 16) : 0;
}

bool staging_is_own_ending(const char *ending)
{
    const char *digits = "0123456789abcdef", *dash = ending + strspn(ending, digits);
    if (dash == ending || *dash != '-')
        return false;
    const char *end = dash + 1 + strspn(dash + 1, digits);
    return !*end || strcmp(end, STAGING_DOOMED) == 0;
}

int staging_rename(const Pb__Plan *plan, const char *from, const char *to, struct error *err)
{
    char *old_path = staging_path(plan, from), *new_path = staging_path(plan, to);
    int rc = rename(old_path, new_path) < 0 ? error_errno(err, "could not rename \"%s\"", old_path)
                                            : files_sync(plan->staging, err);
    free(old_path);
    free(new_path);
    return rc;
}

int staging_remove(const char *staging, struct error *err)
{
    /* It goes in one step first: half a staging directory would mislead a later publish. */
    char *doomed = xasprintf("%s" STAGING_DOOMED, staging), *parent = path_parent(staging);
    int rc = 0;
    if (rename(staging, doomed) == 0)
        rc = files_sync(parent, err);
    else if (errno != ENOENT)
        rc = error_errno(err, "could not remove \"%s\"", staging);
    if (rc == 0)
        rc = files_remove_tree(doomed, err);
    free(doomed);
    free(parent);
    return rc;
}

int output_abandon(const Pb__Plan *plan, struct error *err)
{
    return plan->staging ? staging_remove(plan->staging, err) : 0;
}

void output_remove_attempt(const char *path)
{
    static const char *const suffixes[] = {ATTEMPT_RECEIPT, ATTEMPT_OUTPUT_SUFFIXES};
    struct error err;
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < ARRAY_LEN(suffixes); i++) {
        char *file = xasprintf("%s%s", path, suffixes[i]);
        rc = files_remove_tree(file, &err);
        free(file);
    }
}

struct output_file *output_open_table(const struct job_table *table, const char *path,
                                      struct error *err)
{
    char *dir = xasprintf("%s" ATTEMPT_TABLES, path), *part = xasprintf("%s/%s", dir, table->name);
    struct output_file *file = NULL;
    if (mkdir(dir, 0777) < 0 && errno != EEXIST)
        error_errno(err, "could not make the directory \"%s\"", dir);
    else
        file = output_open_attempt(table->job, part, err);
    free(part);
    free(dir);
    return file;
}

int output_finish_tables(const char *path, struct error *err)
{
    char *dir = xasprintf("%s" ATTEMPT_TABLES, path);
    int rc = files_sync(dir, err);
    free(dir);
    return rc;
}

struct output_file *output_open_whole(const struct job *job, const Pb__Plan *plan,
                                      struct error *err)
{
    char *path = job->output_kind == OUTPUT_STDOUT ? NULL : staging_path(plan, STAGING_RESULT);
    struct output_file *file = output_open_framed(job, path, err);
    free(path);
    return file;
}
