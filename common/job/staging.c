#include "common/job/staging.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/files.h"
#include "common/job/bad_file.h"
#include "common/job/destination.h"
#include "common/job/output_file.h"
#include "common/job/paths.h"

enum { LONGEST_STEM = 128 };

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

int staging_rename(const Pb__Plan *plan, const char *from, const char *to, struct error *err)
{
    char *old_path = staging_path(plan, from), *new_path = staging_path(plan, to);
    int rc = rename(old_path, new_path) < 0 ? error_errno(err, "could not rename \"%s\"", old_path)
                                            : files_sync(plan->staging, err);
    free(old_path);
    free(new_path);
    return rc;
}

static int make_staging(const struct job *job, const char *parent, Pb__Plan *plan,
                        struct error *err)
{
    uint64_t inode;
    if (staging_inode(job->output_path, &inode, err) < 0)
        return -1;
    const char *name = path_name(job->output_path);
    char *path = xasprintf("%s/.%s.tagmill-%08" PRIx32 "-%" PRIx64, parent[1] ? parent : "",
                           strlen(name) > LONGEST_STEM ? "output" : name, arc4random(), inode);
    if (mkdir(path, 0777) < 0) {
        error_errno(err, "could not write in \"%s\"", parent);
        free(path);
        return error_hint(err, "The output is made in a hidden directory beside its place.");
    }
    plan->staging = path;
    return 0;
}

/* Checks first, so that a refused job makes no directory. */
static int make_parent(const struct job *job, const Pb__Plan *plan, const char *parent,
                       struct error *err)
{
    if (access(parent, F_OK) == 0)
        return 0;
    return destination_check(job, plan, err) < 0 ? -1 : files_make_dirs(parent, 0777, err);
}

static int make_temporary_staging(Pb__Plan *plan, struct error *err)
{
    char *parent = path_absolute(files_temp_dir(), err);
    if (!parent)
        return -1;
    char *path = xasprintf("%s/tagmill-XXXXXX", parent);
    plan->staging = mkdtemp(path);
    if (!plan->staging) {
        error_errno(err, "could not write in \"%s\"", parent);
        free(path);
    }
    free(parent);
    return plan->staging ? 0 : -1;
}

int output_prepare(const struct job *job, Pb__Plan *plan, struct error *err)
{
    if (bad_file_check(job, plan, err) < 0)
        return -1;
    if (job->output_kind == OUTPUT_STDOUT)
        return job->skips_bad && !job->surveys ? make_temporary_staging(plan, err) : 0;
    char *parent = path_parent(job->output_path);
    int rc = make_parent(job, plan, parent, err) < 0 || destination_check(job, plan, err) < 0
                 ? -1
                 : make_staging(job, parent, plan, err);
    free(parent);
    return rc;
}

int output_abandon(const Pb__Plan *plan, struct error *err)
{
    if (!plan->staging)
        return 0;
    /* It goes in one step first: half a staging directory would mislead a later publish. */
    char *doomed = xasprintf("%s.done", plan->staging), *parent = path_parent(plan->staging);
    int rc = 0;
    if (rename(plan->staging, doomed) == 0)
        rc = files_sync(parent, err);
    else if (errno != ENOENT)
        rc = error_errno(err, "could not remove \"%s\"", plan->staging);
    if (rc == 0)
        rc = files_remove_tree(doomed, err);
    free(doomed);
    free(parent);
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
