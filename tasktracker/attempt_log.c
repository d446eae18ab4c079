#include "tasktracker/attempt_log.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/files.h"
#include "common/base/log.h"

static char *job_dir(const char *log_dir, struct job_id job)
{
    return xasprintf("%s/userlogs/%s", log_dir, job_id_text(job).text);
}

char *attempt_log_path(const char *log_dir, struct attempt_id id, const char *stream)
{
    char *dir = job_dir(log_dir, id.task.job);
    char *path = xasprintf("%s/%s.%s", dir, attempt_id_text(id).text, stream);
    free(dir);
    return path;
}

int attempt_log_open(struct attempt_log *log, const char *log_dir, struct attempt_id id,
                     struct error *err)
{
    char *dir = job_dir(log_dir, id.task.job);
    int rc = access(dir, F_OK) == 0 ? 0 : files_make_dirs(dir, 0700, err);
    if (rc == 0) {
        log->stdout_path = attempt_log_path(log_dir, id, "stdout");
        log->stderr_path = attempt_log_path(log_dir, id, "stderr");
    }
    free(dir);
    return rc;
}

static bool is_empty(const char *path)
{
    struct stat info;
    return path && stat(path, &info) == 0 && info.st_size == 0;
}

static void close_file(char *path)
{
    if (is_empty(path) && unlink(path) < 0)
        log_warning("could not remove \"%s\": %s", path, strerror(errno));
    free(path);
}

static void pass_file_on(char *path, const char *next_path)
{
    if (is_empty(path) && rename(path, next_path) < 0)
        close_file(path);
    else
        free(path);
}

void attempt_log_pass_on(struct attempt_log *log, const struct attempt_log *next)
{
    pass_file_on(log->stdout_path, next->stdout_path);
    pass_file_on(log->stderr_path, next->stderr_path);
    *log = (struct attempt_log){0};
}

void attempt_log_close(struct attempt_log *log)
{
    close_file(log->stdout_path);
    close_file(log->stderr_path);
    *log = (struct attempt_log){0};
}

void attempt_log_tidy(const char *log_dir, struct job_id job)
{
    char *dir = job_dir(log_dir, job);
    if (rmdir(dir) < 0 && errno != ENOTEMPTY && errno != ENOENT)
        log_warning("could not remove \"%s\": %s", dir, strerror(errno));
    free(dir);
}

static void prune_job(char *dir, time_t oldest, struct chores *chores)
{
    struct stat info;
    if (stat(dir, &info) == 0 && info.st_mtime < oldest)
        chores_remove_tree(chores, dir);
    else
        free(dir);
}

void attempt_log_prune(const char *log_dir, time_t oldest, const struct assignments *running,
                       struct chores *chores)
{
    char *path = xasprintf("%s/userlogs", log_dir);
    DIR *jobs = opendir(path);
    if (!jobs && errno != ENOENT)
        log_warning("could not list \"%s\": %s", path, strerror(errno));
    for (const struct dirent *entry; jobs && (entry = readdir(jobs));) {
        struct job_id id;
        if (job_id_parse(entry->d_name, &id) && !assignment_find(running, id))
            prune_job(job_dir(log_dir, id), oldest, chores);
    }
    if (jobs)
        closedir(jobs);
    free(path);
}
