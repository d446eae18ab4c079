#include "common/resume/leftovers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/base/files.h"
#include "common/job/paths.h"
#include "common/job/staging.h"
#include "common/resume/ledger.h"
#include "common/resume/receipts.h"

enum owner {
    OWNER_NONE,
    OWNER_HERE,      /* a process on this host */
    OWNER_ELSEWHERE, /* the cluster, or a process on another host; it may have crashed */
};

/* What a run that has locked its directory writes to STAGING_OWNER. The caller frees it. */
static char *host_line(void)
{
    struct utsname host = {0};
    uname(&host); /* fails only for a wrong pointer */
    return xasprintf("%s\n", host.nodename);
}

int leftovers_claim(const char *staging, int *lock, struct error *err)
{
    if (lock && (*lock = open(staging, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return error_errno(err, "could not open \"%s\"", staging);
    /* Where there are no locks, nobody can tell that this process has ended. */
    bool is_locked = lock && TEMP_FAILURE_RETRY(flock(*lock, LOCK_EX)) == 0;
    char *path = xasprintf("%s/" STAGING_OWNER, staging), *host = host_line();
    int rc = files_save(path, is_locked ? slice_of(host) : SLICE("\n"), err);
    free(host);
    free(path);
    return rc;
}

int leftovers_release(const char *staging, struct error *err)
{
    char *path = xasprintf("%s/" STAGING_OWNER, staging);
    int rc = files_remove_tree(path, err);
    free(path);
    return rc;
}

static bool is_locked(const char *staging)
{
    int fd = open(staging, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool locked = flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    close(fd);
    return locked;
}

static enum owner owner_of(const char *staging)
{
    if (is_locked(staging))
        return OWNER_HERE;
    char *path = xasprintf("%s/" STAGING_OWNER, staging);
    struct buf name = {0};
    struct error ignored;
    char *host = host_line();
    /* Half a line is that of a run that ended while it wrote it. */
    bool has_ended =
        files_read_all(path, &name, &ignored) == 0
            ? slice_is(buf_slice(&name), host) || !slice_ends_with(buf_slice(&name), SLICE("\n"))
            : access(path, F_OK) < 0 && errno == ENOENT;
    buf_free(&name);
    free(host);
    free(path);
    return has_ended ? OWNER_NONE : OWNER_ELSEWHERE;
}

bool leftovers_hold_work(const char *staging)
{
    return receipts_hold_work(staging) || ledger_holds_work(staging);
}

bool leftovers_hold_old_output(const char *staging)
{
    char *old = xasprintf("%s/" STAGING_REPLACED, staging);
    char *result = xasprintf("%s/" STAGING_RESULT, staging);
    bool holds = access(old, F_OK) == 0 && access(result, F_OK) == 0;
    free(old);
    free(result);
    return holds;
}

/* A directory that may be written but not listed has no leftovers that could be found. */
static struct names find(const char *prefix)
{
    struct names names = {0}, found = {0};
    struct error ignored;
    char *parent = path_parent(prefix);
    size_t count = files_list(parent, path_name(prefix), &names, &ignored) == 0 ? names.count : 0;
    for (size_t i = 0; i < count; i++) {
        const char *rest = names.items[i].data + strlen(path_name(prefix));
        char *path = xasprintf("%s%s", prefix, rest);
        struct stat info;
        if (staging_is_own_ending(rest) && lstat(path, &info) == 0 && S_ISDIR(info.st_mode) &&
            info.st_uid == geteuid())
            names_add(&found, slice_of(path));
        free(path);
    }
    names_free(&names);
    free(parent);
    return found;
}

int leftovers_recover(const struct job *job, const char *prefix, struct error *err)
{
    if (access(job->output_path, F_OK) == 0)
        return 0;
    struct names found = find(prefix);
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < found.count && access(job->output_path, F_OK) < 0; i++) {
        const char *staging = found.items[i].data;
        char *old = xasprintf("%s/" STAGING_REPLACED, staging);
        if (leftovers_hold_old_output(staging) && owner_of(staging) == OWNER_NONE &&
            rename(old, job->output_path) < 0)
            rc = error_errno(err, "could not put the old output \"%s\" back", old);
        free(old);
    }
    names_free(&found);
    return rc;
}

static bool is_doomed(const char *staging)
{
    return slice_ends_with(slice_of(staging), SLICE(STAGING_DOOMED));
}

bool leftovers_await_resume(const char *prefix)
{
    struct names found = find(prefix);
    bool awaits = false;
    for (size_t i = 0; !awaits && i < found.count; i++) {
        const char *staging = found.items[i].data;
        awaits =
            !is_doomed(staging) && owner_of(staging) == OWNER_NONE && leftovers_hold_work(staging);
    }
    names_free(&found);
    return awaits;
}

static int choose_heir(const struct job *job, const struct names *found, char **heir,
                       struct error *err)
{
    const char *newest = NULL;
    time_t newest_time = 0;
    for (size_t i = 0; i < found->count; i++) {
        const char *staging = found->items[i].data;
        struct stat info;
        if (owner_of(staging) == OWNER_HERE) {
            error_set(err, ERR_BAD_INPUT, "cannot resume \"%s\": another run is still writing it",
                      job->output_path);
            return error_hint(err, "Wait for that run, or stop it first.");
        }
        if (!is_doomed(staging) && lstat(staging, &info) == 0 && info.st_mtime >= newest_time &&
            leftovers_hold_work(staging)) {
            newest = staging;
            newest_time = info.st_mtime;
        }
    }
    *heir = newest ? xstrdup(newest) : NULL;
    return 0;
}

/* Its trouble is no reason to refuse the new job. */
static void remove_leftover(const char *staging)
{
    struct error err;
    if ((is_doomed(staging) ? files_remove_tree(staging, &err) : staging_remove(staging, &err)) < 0)
        warning_report(err.text);
}

int leftovers_sweep(const struct job *job, const char *prefix, char **heir, struct error *err)
{
    struct names found = find(prefix);
    *heir = NULL;
    int rc = job->resumes ? choose_heir(job, &found, heir, err) : 0;
    for (size_t i = 0; rc == 0 && i < found.count; i++) {
        const char *staging = found.items[i].data;
        enum owner owner = owner_of(staging);
        bool has_ended = owner == OWNER_NONE || (owner == OWNER_ELSEWHERE && is_doomed(staging));
        if (has_ended && !(*heir && strcmp(*heir, staging) == 0))
            remove_leftover(staging);
    }
    names_free(&found);
    return rc;
}

static bool is_inherited(const char *name, bool keeps_whole)
{
    bool of_whole = strcmp(name, STAGING_LEDGER) == 0 || strcmp(name, STAGING_RESULT) == 0 ||
                    slice_ends_with(slice_of(name), SLICE(ATTEMPT_BAD));
    return strcmp(name, STAGING_IDENTITY) == 0 || strcmp(name, STAGING_OWNER) == 0 ||
           strcmp(name, STAGING_KEPT) == 0 || (keeps_whole && of_whole);
}

int leftovers_inherit(const char *staging, struct error *err)
{
    struct names names = {0};
    bool keeps_whole = ledger_holds_work(staging);
    int rc = receipts_keep(staging, err) < 0 ? -1 : files_list(staging, "", &names, err);
    for (size_t i = 0; rc == 0 && i < names.count; i++) {
        char *path = xasprintf("%s/%s", staging, names.items[i].data);
        if (!is_inherited(names.items[i].data, keeps_whole))
            rc = files_remove_tree(path, err);
        free(path);
    }
    names_free(&names);
    return rc;
}
