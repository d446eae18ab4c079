#include "tasktracker/pool.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/queue.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/rpc/channel.h"
#include "tasktracker/attempt_log.h"
#include "tasktracker/child.h"
#include "tasktracker/process.h"

struct attempt {
    struct attempt_id id;
    struct attempt_log log;
    uint64_t start_time, size, consumed;
    Pb__Position *entry; /* NULL until the child knows it */
    bool cancelled;
};

/* Lives until its process is reaped and its channel has been read to the end. */
struct child {
    struct pool *pool;
    struct job_id job;
    char *dir;
    pid_t pid;
    struct channel *channel; /* NULL once closed */
    bool busy, killed, reaped;
    int exit_status;
    struct attempt attempt; /* if busy */
    LIST_ENTRY(child) link;
};

struct pool {
    struct pool_options options;
    struct event_base *base;
    struct event *child_signal;
    LIST_HEAD(, child) children;
    uint64_t started;
};

/* Declares `child`, which the body may free. */
#define FOR_EACH_CHILD(pool)                                                                       \
    for (struct child *child = LIST_FIRST(&(pool)->children), *next;                               \
         child && (next = LIST_NEXT(child, link), true); child = next)

/* Only until the leader is reaped is the group's number sure to be ours. */
static void kill_group(struct child *child)
{
    if (!child->reaped && kill(-child->pid, SIGKILL) < 0 && errno != ESRCH)
        log_warning("could not kill process %d: %s", child->pid, strerror(errno));
    child->killed = true;
}

static void drop_attempt(struct child *child)
{
    attempt_log_close(&child->attempt.log);
    message_free(child->attempt.entry);
    child->attempt = (struct attempt){0};
    child->busy = false;
}

static void report_failure(struct pool *pool, struct attempt_id id, const struct error *why)
{
    if (why->kind != ERR_CANCELLED)
        log_error(why, "%s failed", attempt_id_text(id).text);
    Pb__TaskReport *report = child_failure_report(why);
    pool->options.ended(pool->options.owner, id, report);
    message_free(report);
}

static void report_death(struct child *child)
{
    struct error why;
    if (child->attempt.cancelled)
        error_set(&why, ERR_CANCELLED, "the attempt was killed");
    else
        process_explain_death(child->exit_status, child->attempt.log.stderr_path, &why);
    report_failure(child->pool, child->attempt.id, &why);
}

static void remove_dir(char *dir)
{
    struct error err;
    if (files_remove_tree(dir, &err) < 0)
        log_error(&err, "could not clean up after a task");
    free(dir);
}

static void bury_if_gone(struct child *child)
{
    if (child->channel || !child->reaped)
        return;
    if (child->busy)
        report_death(child);
    drop_attempt(child);
    remove_dir(child->dir);
    LIST_REMOVE(child, link);
    free(child);
}

static void reap(struct child *child)
{
    kill_group(child);
    if (!child->reaped && TEMP_FAILURE_RETRY(waitpid(child->pid, &child->exit_status, 0)) < 0)
        log_warning("could not wait for process %d: %s", child->pid, strerror(errno));
    child->reaped = true;
}

static bool has_exited(const struct child *child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid;
}

static void on_child_signal(evutil_socket_t number, short what, void *owner)
{
    (void)number, (void)what;
    FOR_EACH_CHILD ((struct pool *)owner) {
        if (!child->reaped && has_exited(child)) {
            reap(child);
            bury_if_gone(child);
        }
    }
}

static void hang_up(struct child *child)
{
    channel_free(child->channel);
    child->channel = NULL;
    kill_group(child);
    bury_if_gone(child);
}

static void on_closed(void *owner, const struct error *why)
{
    (void)why; /* its exit status says more */
    hang_up(owner);
}

static int on_received(void *owner, const void *received, struct error *err)
{
    struct child *child = owner;
    const Pb__FromChild *message = received;
    const struct pool_options *options = &child->pool->options;
    if (!child->busy)
        return error_set(err, ERR_SYSTEM, "an idle child spoke");
    if (message->report) {
        options->ended(options->owner, child->attempt.id, message->report);
        drop_attempt(child);
        return 0;
    }
    child->attempt.consumed = message->consumed;
    if (message->entry && !child->attempt.entry) {
        child->attempt.entry = message_copy(message->entry);
        options->entered(options->owner);
    }
    return 0;
}

static const struct channel_handler handler = {
    .incoming = &pb__from_child__descriptor, .received = on_received, .closed = on_closed};

static struct child *start_child(struct pool *pool, struct job_id job, struct error *err)
{
    char *dir = xasprintf("%s/%s-%" PRIu64, pool->options.scratch_dir, job_id_text(job).text,
                          ++pool->started);
    int fd = -1;
    pid_t pid = files_make_dirs(dir, 0700, err) < 0 ? -1 : process_spawn_child(dir, &fd, err);
    if (pid < 0) {
        remove_dir(dir);
        return NULL;
    }
    struct child *child = xmalloc(sizeof *child);
    *child = (struct child){.pool = pool, .job = job, .dir = dir, .pid = pid};
    child->channel = channel_local(pool->base, fd, &handler, child);
    LIST_INSERT_HEAD(&pool->children, child, link);
    return child;
}

static struct child *find_idle(const struct pool *pool, struct job_id job)
{
    FOR_EACH_CHILD (pool)
        if (!child->busy && !child->killed && job_id_equal(child->job, job))
            return child;
    return NULL;
}

/* Keeps no more children than slots, by ending an idle one of another job. */
static void make_room(struct pool *pool)
{
    struct child *idle = NULL;
    uint32_t alive = 0;
    FOR_EACH_CHILD (pool) {
        alive += !child->killed;
        if (!child->killed && !child->busy)
            idle = child;
    }
    if (idle && alive >= pool->options.slots)
        hang_up(idle);
}

void pool_launch(struct pool *pool, struct attempt_id attempt, Pb__Plan *plan, Pb__Task *task)
{
    struct error err;
    Pb__ToChild order = PB__TO_CHILD__INIT;
    struct child *child = find_idle(pool, attempt.task.job);
    if (!child) {
        make_room(pool);
        child = start_child(pool, attempt.task.job, &err);
        order.plan = plan;
    }
    if (!child || attempt_log_open(&child->attempt.log, pool->options.log_dir, attempt, &err) < 0) {
        if (child)
            hang_up(child);
        report_failure(pool, attempt, &err);
        return;
    }
    child->busy = true;
    child->attempt.id = attempt;
    child->attempt.start_time = clock_wall_ms();
    child->attempt.size = task->map ? task->map->split->end - task->map->split->start : 0;
    order.task = task;
    order.stdout_path = child->attempt.log.stdout_path;
    order.stderr_path = child->attempt.log.stderr_path;
    channel_send(child->channel, &order);
}

void pool_kill(struct pool *pool, struct attempt_id attempt)
{
    FOR_EACH_CHILD (pool) {
        if (child->busy && attempt_id_equal(child->attempt.id, attempt)) {
            child->attempt.cancelled = true;
            hang_up(child);
        }
    }
}

void pool_forget_job(struct pool *pool, struct job_id job)
{
    FOR_EACH_CHILD (pool) {
        if (job_id_equal(child->job, job)) {
            child->attempt.cancelled = true;
            hang_up(child);
        }
    }
    attempt_log_tidy(pool->options.log_dir, job);
}

void pool_clear(struct pool *pool)
{
    FOR_EACH_CHILD (pool) {
        drop_attempt(child);
        hang_up(child);
    }
}

Pb__Heartbeat *pool_heartbeat(const struct pool *pool)
{
    Pb__Heartbeat *heartbeat = xmalloc(sizeof *heartbeat);
    pb__heartbeat__init(heartbeat);
    size_t capacity = 0;
    FOR_EACH_CHILD (pool) {
        if (!child->attempt.entry)
            continue;
        struct id_text id = attempt_id_text(child->attempt.id);
        Pb__Progress progress = PB__PROGRESS__INIT;
        progress.attempt = id.text;
        progress.entry = child->attempt.entry;
        progress.consumed = child->attempt.consumed;
        ARRAY_RESERVE(heartbeat->attempts, capacity, heartbeat->n_attempts + 1);
        heartbeat->attempts[heartbeat->n_attempts++] = message_copy(&progress);
    }
    return heartbeat;
}

void pool_describe(const struct pool *pool, Pb__TaskTrackerView *view)
{
    size_t capacity = 0;
    FOR_EACH_CHILD (pool) {
        if (!child->busy)
            continue;
        struct id_text id = attempt_id_text(child->attempt.id);
        Pb__RunningAttempt running = PB__RUNNING_ATTEMPT__INIT;
        running.id = id.text;
        running.pid = (uint32_t)child->pid;
        running.start_time = child->attempt.start_time;
        running.bytes_done = child->attempt.consumed;
        running.bytes_total = child->attempt.size;
        ARRAY_RESERVE(view->attempts, capacity, view->n_attempts + 1);
        view->attempts[view->n_attempts++] = message_copy(&running);
    }
}

struct pool *pool_new(struct event_base *base, const struct pool_options *options)
{
    struct pool *pool = xmalloc(sizeof *pool);
    *pool = (struct pool){.options = *options, .base = base};
    pool->child_signal = must_alloc(evsignal_new(base, SIGCHLD, on_child_signal, pool));
    loop_must(event_add(pool->child_signal, NULL));
    return pool;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    FOR_EACH_CHILD (pool)
        reap(child);
    pool_clear(pool);
    event_free(pool->child_signal);
    free(pool);
}
