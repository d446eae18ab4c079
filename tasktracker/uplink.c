#include "tasktracker/uplink.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/rpc/channel.h"
#include "common/rpc/envelopes.h"

enum { FIRST_RETRY_MS = 25, LONGEST_RETRY_MS = 2000 };

struct known_job {
    struct job_id id;
    Pb__Plan *plan;
};

struct uplink {
    struct uplink_options options;
    struct event_base *base;
    uint64_t start_time;
    struct tls *tls;
    struct channel *channel; /* NULL between connections */
    uint32_t heartbeat_ms;   /* 0 unless joined */
    uint64_t retry_ms;
    struct timer *timer; /* for the next heartbeat, or the next try */
    struct error problem;
    struct pool *pool;
    struct known_job *jobs;
    size_t job_count, job_capacity;
};

static void send_heartbeat(void *owner)
{
    struct uplink *uplink = owner;
    Pb__Heartbeat *heartbeat = pool_heartbeat(uplink->pool);
    channel_send(uplink->channel, TO_JOBTRACKER(HEARTBEAT, .heartbeat = heartbeat));
    message_free(heartbeat);
    timer_start(uplink->timer, uplink->heartbeat_ms);
}

static void send_end(void *owner, struct attempt_id attempt, Pb__TaskReport *report)
{
    struct id_text id = attempt_id_text(attempt);
    Pb__AttemptEnded ended = PB__ATTEMPT_ENDED__INIT;
    ended.attempt = id.text;
    ended.report = report;
    channel_send(((struct uplink *)owner)->channel, TO_JOBTRACKER(ENDED, .ended = &ended));
}

static int refuse(const char *name, struct error *err)
{
    return error_set(err, ERR_SYSTEM, "it gave an order about \"%s\", which is unknown here", name);
}

static struct known_job *find_job(const struct uplink *uplink, struct job_id id)
{
    for (size_t i = 0; i < uplink->job_count; i++)
        if (job_id_equal(uplink->jobs[i].id, id))
            return &uplink->jobs[i];
    return NULL;
}

static int learn_job(struct uplink *uplink, const Pb__AssignedJob *job, struct error *err)
{
    struct job_id id;
    if (!job_id_parse(job->id, &id))
        return refuse(job->id, err);
    ARRAY_RESERVE(uplink->jobs, uplink->job_capacity, uplink->job_count + 1);
    uplink->jobs[uplink->job_count++] = (struct known_job){id, message_copy(job->plan)};
    return 0;
}

static int forget_job(struct uplink *uplink, const char *name, struct error *err)
{
    struct job_id id;
    struct known_job *job = job_id_parse(name, &id) ? find_job(uplink, id) : NULL;
    if (!job)
        return refuse(name, err);
    pool_forget_job(uplink->pool, id);
    message_free(job->plan);
    *job = uplink->jobs[--uplink->job_count];
    return 0;
}

static int launch(struct uplink *uplink, const Pb__Launch *order, struct error *err)
{
    struct attempt_id id;
    struct known_job *job =
        attempt_id_parse(order->attempt, &id) ? find_job(uplink, id.task.job) : NULL;
    if (!job)
        return refuse(order->attempt, err);
    pool_launch(uplink->pool, id, job->plan, order->task);
    return 0;
}

static int kill_attempt(struct uplink *uplink, const char *name, struct error *err)
{
    struct attempt_id id;
    if (!attempt_id_parse(name, &id))
        return refuse(name, err);
    pool_kill(uplink->pool, id);
    return 0;
}

static void settle_in(struct uplink *uplink, const Pb__Welcome *welcome)
{
    log_info("joined the JobTracker at %s", address_text(&uplink->options.jobtracker).text);
    uplink->heartbeat_ms = MAX(welcome->heartbeat_ms, 1);
    uplink->retry_ms = FIRST_RETRY_MS;
    uplink->problem = (struct error){0};
    timer_start(uplink->timer, uplink->heartbeat_ms);
}

static int on_received(void *owner, const void *received, struct error *err)
{
    const Pb__ToTaskTracker *message = received;
    switch (message->body_case) {
    case PB__TO_TASK_TRACKER__BODY_WELCOME:
        settle_in(owner, message->welcome);
        return 0;
    case PB__TO_TASK_TRACKER__BODY_JOB:
        return learn_job(owner, message->job, err);
    case PB__TO_TASK_TRACKER__BODY_LAUNCH:
        return launch(owner, message->launch, err);
    case PB__TO_TASK_TRACKER__BODY_KILL_ATTEMPT:
        return kill_attempt(owner, message->kill_attempt, err);
    case PB__TO_TASK_TRACKER__BODY_FORGET_JOB:
        return forget_job(owner, message->forget_job, err);
    default:
        return error_set(err, ERR_SYSTEM, "it gave an order that this TaskTracker does not know");
    }
}

static void disconnect(struct uplink *uplink)
{
    pool_clear(uplink->pool);
    while (uplink->job_count)
        message_free(uplink->jobs[--uplink->job_count].plan);
    channel_free(uplink->channel);
    uplink->channel = NULL;
    uplink->heartbeat_ms = 0;
}

static void retry_later(void *owner, const struct error *why)
{
    struct uplink *uplink = owner;
    if (strcmp(why->text, uplink->problem.text) != 0)
        log_error(why, "no connection to the JobTracker at %s, will keep trying",
                  address_text(&uplink->options.jobtracker).text);
    uplink->problem = *why;
    disconnect(uplink);
    timer_start(uplink->timer, uplink->retry_ms);
    uplink->retry_ms = MIN(uplink->retry_ms * 3 / 2, LONGEST_RETRY_MS);
}

static const struct channel_handler handler = {
    .incoming = &pb__to_task_tracker__descriptor, .received = on_received, .closed = retry_later};

/* The key is read for each try, since the JobTracker may not have made it yet. */
static int try_to_join(struct uplink *uplink, struct error *err)
{
    tls_free(uplink->tls);
    uplink->tls = tls_new(uplink->options.secret_path, err);
    if (uplink->tls)
        uplink->channel = channel_connect(uplink->base, uplink->tls, &uplink->options.jobtracker,
                                          &handler, uplink, err);
    if (!uplink->channel) {
        retry_later(uplink, err);
        return -1;
    }
    Pb__Join join = PB__JOIN__INIT;
    join.name = (char *)uplink->options.name;
    join.map_slots = uplink->options.pool.slots;
    channel_send(uplink->channel, TO_JOBTRACKER(JOIN, .join = &join));
    return 0;
}

static void on_timer(void *owner)
{
    struct uplink *uplink = owner;
    struct error err;
    if (uplink->channel)
        send_heartbeat(uplink);
    else
        try_to_join(uplink, &err);
}

struct uplink *uplink_new(struct event_base *base, const struct uplink_options *options,
                          struct error *err)
{
    struct uplink *uplink = xmalloc(sizeof *uplink);
    *uplink = (struct uplink){.options = *options,
                              .base = base,
                              .start_time = clock_wall_ms(),
                              .retry_ms = FIRST_RETRY_MS};
    uplink->options.pool.owner = uplink;
    uplink->options.pool.entered = send_heartbeat;
    uplink->options.pool.ended = send_end;
    uplink->pool = pool_new(base, &uplink->options.pool);
    uplink->timer = timer_new(base, on_timer, uplink);
    if (try_to_join(uplink, err) == 0 || err->kind != ERR_USAGE)
        return uplink;
    uplink_free(uplink);
    return NULL;
}

void uplink_free(struct uplink *uplink)
{
    if (!uplink)
        return;
    disconnect(uplink);
    pool_free(uplink->pool);
    timer_free(uplink->timer);
    tls_free(uplink->tls);
    free(uplink->jobs);
    free(uplink);
}

Pb__TaskTrackerView *uplink_view(const struct uplink *uplink)
{
    Pb__TaskTrackerView *view = xmalloc(sizeof *view);
    pb__task_tracker_view__init(view);
    view->version = xstrdup(TAGMILL_VERSION);
    view->name = xstrdup(uplink->options.name);
    view->start_time = uplink->start_time;
    view->jobtracker = xstrdup(address_text(&uplink->options.jobtracker).text);
    view->joined = uplink->heartbeat_ms != 0;
    view->problem = uplink->problem.text[0] ? xstrdup(uplink->problem.text) : NULL;
    view->map_slots = uplink->options.pool.slots;
    pool_describe(uplink->pool, view);
    return view;
}
