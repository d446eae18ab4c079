#include "tasktracker/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/files.h"
#include "tasktracker/child.h"

enum { TAIL_SIZE = 1024 };

/* Returns whether it failed. */
static bool set_apart(posix_spawn_file_actions_t *actions, const char *dir)
{
    return posix_spawn_file_actions_addclosefrom_np(actions, CHILD_SOCKET + 1) ||
           posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) ||
           posix_spawn_file_actions_addchdir_np(actions, dir);
}

/* Returns an error number. /proc/self/exe is this release even if the file has been replaced.
 * dir is NULL for a local child, whose own session lets it read a terminal without being stopped.
 */
static int spawn(pid_t *pid, const char *dir, int socket_fd)
{
    char *argv[] = {"tagmill", CHILD_COMMAND, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    short flags = POSIX_SPAWN_SETSIGMASK | (dir ? POSIX_SPAWN_SETPGROUP : POSIX_SPAWN_SETSID);
    /* With valid arguments, these fail only when memory is out. */
    if (posix_spawn_file_actions_init(&actions) || posix_spawnattr_init(&attributes) ||
        posix_spawn_file_actions_adddup2(&actions, socket_fd, CHILD_SOCKET) ||
        (dir && set_apart(&actions, dir)) || sigemptyset(&none) ||
        posix_spawnattr_setsigmask(&attributes, &none) ||
        posix_spawnattr_setflags(&attributes, flags))
        must_alloc(NULL);
    int rc = posix_spawn(pid, "/proc/self/exe", &actions, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return rc;
}

static pid_t start(const char *dir, int socket_flags, int *socket_fd, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(err, "could not make a socket for a task");
    pid_t pid = -1;
    int cause = fcntl(ends[0], F_SETFL, socket_flags) < 0 ? errno : spawn(&pid, dir, ends[1]);
    close(ends[1]);
    *socket_fd = ends[0];
    if (cause == 0)
        return pid;
    close(ends[0]);
    errno = cause;
    return error_errno(err, "could not start a process for a task");
}

pid_t process_spawn_child(const char *dir, int *socket_fd, struct error *err)
{
    return start(dir, O_NONBLOCK, socket_fd, err);
}

pid_t process_spawn_local_child(int *socket_fd, struct error *err)
{
    return start(NULL, 0, socket_fd, err);
}

/* Empty if the log cannot be read: the death is worth reporting without it. */
static struct slice read_tail(const char *path, char tail[TAIL_SIZE])
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return SLICE("");
    off_t size = lseek(fd, 0, SEEK_END);
    ssize_t got = pread(fd, tail, TAIL_SIZE, MAX(size - TAIL_SIZE, 0));
    close(fd);
    return slice_trim((struct slice){tail, (size_t)MAX(got, 0)});
}

void process_add_last_words(const char *stderr_path, struct error *why)
{
    char room[TAIL_SIZE];
    struct slice tail = read_tail(stderr_path, room);
    size_t used = strlen(why->text);
    if (tail.len)
        snprintf(why->text + used, sizeof why->text - used, "; its standard error ends with:\n%.*s",
                 SLICE_ARGS(tail));
}

void process_explain_death(int status, struct error *out)
{
    if (!WIFSIGNALED(status)) {
        error_set(out, ERR_SYSTEM, "the task's process exited with status %d", WEXITSTATUS(status));
        return;
    }
    int number = WTERMSIG(status);
    const char *name = sigabbrev_np(number);
    error_set(out, ERR_SYSTEM, "the task's process was ended by SIG%s (signal %d)",
              name ? name : "RT", number);
    if (number == SIGKILL)
        error_hint(out, "If nobody killed it, its host may have run out of memory.");
}

/* Fields are numbered as in proc(5). The second, the name, may hold blanks and brackets. */
static uint64_t stat_field(const char *stat, int number)
{
    const char *at = strrchr(stat, ')');
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

void process_visit_memory(void (*visit)(void *owner, pid_t group, uint64_t bytes), void *owner)
{
    enum { GROUP = 5, RESIDENT_PAGES = 24 };
    glob_t found;
    if (glob("/proc/[0-9]*/stat", GLOB_NOSORT, NULL, &found) != 0)
        return;
    struct buf stat = {0};
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct error gone;
        stat.len = 0;
        if (files_read_all(found.gl_pathv[i], &stat, &gone) == 0)
            visit(owner, (pid_t)stat_field(buf_text(&stat), GROUP),
                  stat_field(buf_text(&stat), RESIDENT_PAGES) * (uint64_t)getpagesize());
    }
    buf_free(&stat);
    globfree(&found);
}
