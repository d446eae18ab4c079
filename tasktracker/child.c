#include "tasktracker/child.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/rpc/frame.h"
#include "proto/rpc.pb-c.h"
#include "tasktracker/task/runner.h"

enum { PROGRESS_INTERVAL_MS = 100 };

struct child {
    struct task_host host;
    uint64_t next_progress; /* 0 until the attempt has told its entry */
    Pb__Plan *plan;
    struct job *job;
    struct task_runner *runner;
};

static pid_t tracker_pid;

static void end_group_if_orphaned(int number)
{
    (void)number;
    if (getppid() != tracker_pid)
        kill(0, SIGKILL);
}

/* A parent-death signal of SIGKILL would spare the rest of the group. SIGCONT can be handled, and
 * reaches even a process that is stopped. */
static int die_with_tracker(struct error *err)
{
    struct ucred peer;
    socklen_t len = sizeof peer;
    if (getsockopt(CHILD_SOCKET, SOL_SOCKET, SO_PEERCRED, &peer, &len) < 0 || getpgrp() != getpid())
        return error_set(err, ERR_USAGE, "only a TaskTracker runs this command");
    tracker_pid = peer.pid;
    struct sigaction action = {.sa_handler = end_group_if_orphaned, .sa_flags = SA_RESTART};
    if (sigaction(SIGCONT, &action, NULL) < 0 || prctl(PR_SET_PDEATHSIG, SIGCONT) < 0 ||
        prctl(PR_SET_NAME, "tagmill") < 0 || fcntl(CHILD_SOCKET, F_SETFD, FD_CLOEXEC) < 0)
        return error_errno(err, "could not tie the task to its tracker");
    return getppid() == tracker_pid ? 0 : error_set(err, ERR_SYSTEM, "the TaskTracker is gone");
}

static bool tell_progress(struct task_host *host, const struct task_progress *progress)
{
    struct child *child = (struct child *)host;
    uint64_t now = clock_steady_ms();
    if (now < child->next_progress)
        return true;
    child->next_progress = now + PROGRESS_INTERVAL_MS;
    Pb__Position entry = PB__POSITION__INIT;
    entry.block = progress->entry.block;
    entry.within = progress->entry.within;
    Pb__FromChild message = PB__FROM_CHILD__INIT;
    message.entry = &entry;
    message.has_consumed = true;
    message.consumed = progress->consumed;
    struct error err;
    return frame_write(CHILD_SOCKET, &message, &err) == 0;
}

static int redirect(int target, const char *path, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "could not create the log \"%s\"", path);
    int rc = dup2(fd, target) < 0 ? error_errno(err, "could not redirect to \"%s\"", path) : 0;
    close(fd);
    return rc;
}

static int prepare(struct child *child, const Pb__ToChild *order, struct error *err)
{
    if (redirect(STDOUT_FILENO, order->stdout_path, err) < 0 ||
        redirect(STDERR_FILENO, order->stderr_path, err) < 0)
        return -1;
    if (!child->job)
        child->job =
            job_new(conf_from_properties(child->plan->properties, child->plan->n_properties), err);
    if (child->job && !child->runner)
        child->runner = task_runner_new(child->job, err);
    return child->runner ? 0 : -1;
}

static int check_visible(const char *path, const char *what, struct error *err)
{
    if (!path || path[0] != '/' || access(path, F_OK) == 0)
        return 0;
    error_errno(err, "the TaskTracker cannot see the %s \"%s\"", what, path);
    return error_hint(err, "Every host must reach the inputs and the output's directory by the "
                           "same path. Put them on a shared file system.");
}

static int check_paths(const Pb__Plan *plan, const Pb__Task *task, struct error *err)
{
    for (size_t i = 0; task->map && i < task->map->split->n_inputs; i++)
        if (check_visible(task->map->split->inputs[i]->path, "input", err) < 0)
            return -1;
    return check_visible(plan->staging, "output's staging directory", err);
}

Pb__TaskReport *child_failure_report(const struct error *why)
{
    Pb__Failure failure = failure_of_error(why);
    Pb__TaskReport report = PB__TASK_REPORT__INIT;
    report.outcome = PB__OUTCOME__OUTCOME_FAILED;
    report.failure = &failure;
    return message_copy(&report);
}

static int serve(struct child *child, const Pb__ToChild *order, struct error *err)
{
    if (order->plan && !child->plan)
        child->plan = message_copy(order->plan);
    if (!child->plan)
        return error_set(err, ERR_SYSTEM, "the task came without its job");
    struct error why;
    Pb__FromChild message = PB__FROM_CHILD__INIT;
    child->next_progress = 0;
    if (prepare(child, order, &why) < 0 || check_paths(child->plan, order->task, &why) < 0)
        message.report = child_failure_report(&why);
    else
        message.report = task_runner_run(child->runner, order->task, &child->host);
    int rc = frame_write(CHILD_SOCKET, &message, err);
    message_free(message.report);
    return rc;
}

int child_run(struct error *err)
{
    struct child child = {.host.progress = tell_progress};
    void *order;
    int rc = die_with_tracker(err);
    while (rc == 0 &&
           (rc = frame_read(CHILD_SOCKET, &pb__to_child__descriptor, &order, err)) == 0 && order) {
        rc = serve(&child, order, err);
        message_free(order);
    }
    task_runner_free(child.runner);
    job_free(child.job);
    message_free(child.plan);
    return rc;
}
