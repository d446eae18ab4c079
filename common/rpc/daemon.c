#include "common/rpc/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/fs/paths.h"

char *daemon_path(const struct conf *conf, const char *property, struct error *err)
{
    const char *path = conf_get(conf, property);
    if (path)
        return path_absolute(path, err);
    error_set(err, ERR_USAGE, "%s is not set", property);
    return NULL;
}

int daemon_lock_dir(const char *dir, int *fd, struct error *err)
{
    if (files_make_dirs(dir, 0700, err) < 0)
        return -1;
    *fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*fd < 0)
        return error_errno(err, "could not open \"%s\"", dir);
    if (flock(*fd, LOCK_EX | LOCK_NB) == 0)
        return 1;
    int rc = errno == EWOULDBLOCK ? 0 : error_errno(err, "could not lock \"%s\"", dir);
    close(*fd);
    *fd = -1;
    return rc;
}

void daemon_allow_many_files(void)
{
    enum { ENOUGH = 64 * 1024 }; /* tasks inherit it, and some programs close every number */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= ENOUGH)
        return;
    limit.rlim_cur = MIN(limit.rlim_max, ENOUGH);
    if (setrlimit(RLIMIT_NOFILE, &limit) < 0)
        log_warning("could not raise the limit on open files: %s", strerror(errno));
}

int daemon_announce(const struct conf *conf, const char *name, const char *url, struct error *err)
{
    log_info("tagmill " TAGMILL_VERSION " is up as %s, with pages at %s", name, url);
    const char *path = conf_get(conf, "tagmill.daemon.ready.file");
    if (!path)
        return 0;
    char *text = xasprintf("%s\n%s\n", name, url);
    int rc = files_save(path, slice_of(text), err);
    free(text);
    return rc;
}

char *daemon_log_dir(const struct conf *conf, struct error *err)
{
    const char *chosen = getenv("TAGMILL_LOG_DIR");
    if (chosen && *chosen)
        return path_absolute(chosen, err);
    char *state = daemon_path(conf, "hadoop.tmp.dir", err);
    char *dir = state ? xasprintf("%s/logs", state) : NULL;
    free(state);
    return dir;
}
