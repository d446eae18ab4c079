#include <assert.h>

#include "common/base/log.h"
#include "common/rpc/secret.h"
#include "jobtracker/state.h"

enum { SESSION_BYTES = 16 };

static struct peer *find(const struct jobtracker *jt, const char *name)
{
    struct peer *peer = LIST_FIRST(&jt->peers);
    while (peer && !(peer->tracker && strcmp(peer->tracker, name) == 0))
        peer = LIST_NEXT(peer, link);
    return peer;
}

static int join(struct peer *peer, const Pb__Join *request, struct error *err)
{
    char session[2 * SESSION_BYTES + 1];
    if (secret_random_hex(session, SESSION_BYTES, err) < 0)
        return -1;
    struct peer *earlier = find(peer->jt, request->name);
    if (earlier)
        peer_free(earlier);
    peer->tracker = xstrdup(request->name);
    sched_tracker_join(
        peer->jt->sched,
        &(struct sched_tracker_spec){.name = request->name, .map_slots = request->map_slots});
    log_info("%s has joined, with %u map slots", request->name, request->map_slots);
    Pb__Welcome welcome = PB__WELCOME__INIT;
    welcome.heartbeat_ms = peer->jt->heartbeat_ms;
    welcome.session = session;
    channel_hold(peer->channel, TO_TRACKER(WELCOME, .welcome = &welcome));
    return 0;
}

static int parse_attempt(const char *text, struct attempt_id *out, struct error *err)
{
    return attempt_id_parse(text, out) ? 0
                                       : error_set(err, ERR_SYSTEM, "\"%s\" is no attempt", text);
}

static int hear_heartbeat(struct sched *sched, const Pb__Heartbeat *heartbeat, struct error *err)
{
    for (size_t i = 0; i < heartbeat->n_attempts; i++) {
        const Pb__Progress *progress = heartbeat->attempts[i];
        struct position entry =
            progress->entry ? position_of_message(progress->entry) : (struct position){0};
        struct attempt_id id;
        if (parse_attempt(progress->attempt, &id, err) < 0)
            return -1;
        sched_attempt_progress(sched, id, entry, progress->consumed);
    }
    return 0;
}

static int hear_end(struct sched *sched, const Pb__AttemptEnded *ended, struct error *err)
{
    struct attempt_id id;
    if (parse_attempt(ended->attempt, &id, err) < 0)
        return -1;
    sched_attempt_ended(sched, id, ended->report);
    return 0;
}

int trackers_handle(struct peer *peer, const Pb__ToJobTracker *message, struct error *err)
{
    if (!peer->tracker)
        return join(peer, message->join, err);
    sched_tracker_heard(peer->jt->sched, peer->tracker);
    switch (message->body_case) {
    case PB__TO_JOB_TRACKER__BODY_HEARTBEAT:
        peer->load = message->heartbeat->load;
        peer->free_disk = message->heartbeat->free_disk;
        return hear_heartbeat(peer->jt->sched, message->heartbeat, err);
    case PB__TO_JOB_TRACKER__BODY_ENDED:
        channel_hold(peer->channel, TO_TRACKER(ENDS_STORED, .ends_stored = 1));
        return hear_end(peer->jt->sched, message->ended, err);
    default:
        return error_set(err, ERR_SYSTEM, "it sent a message that no TaskTracker sends");
    }
}

static struct job_id *find_assigned(const struct peer *peer, struct job_id id)
{
    for (size_t i = 0; i < peer->assigned_count; i++)
        if (job_id_equal(peer->assigned[i], id))
            return &peer->assigned[i];
    return NULL;
}

static void assign(struct peer *peer, const struct live_job *job)
{
    ARRAY_RESERVE(peer->assigned, peer->assigned_capacity, peer->assigned_count + 1);
    peer->assigned[peer->assigned_count++] = job->id;
    struct id_text id = job_id_text(job->id);
    Pb__Plan plan = *job->plan;
    plan.n_inputs = 0;
    Pb__AssignedJob assigned = PB__ASSIGNED_JOB__INIT;
    assigned.id = id.text;
    assigned.plan = &plan;
    channel_hold(peer->channel, TO_TRACKER(JOB, .job = &assigned));
}

void trackers_launch(struct jobtracker *jt, const struct sched_launch *launch)
{
    struct peer *peer = find(jt, launch->tracker);
    const struct live_job *job = jobs_find(jt, launch->attempt.task.job);
    assert(peer && job);
    if (!find_assigned(peer, job->id))
        assign(peer, job);
    struct id_text id = attempt_id_text(launch->attempt);
    Pb__Task task = *launch->task;
    task.output = job->plan->staging ? output_attempt_path(job->plan, id.text) : NULL;
    Pb__Launch order = PB__LAUNCH__INIT;
    order.attempt = id.text;
    order.task = &task;
    channel_hold(peer->channel, TO_TRACKER(LAUNCH, .launch = &order));
    free(task.output);
}

void trackers_kill(struct jobtracker *jt, const char *name, struct attempt_id attempt)
{
    struct peer *peer = find(jt, name);
    struct id_text id = attempt_id_text(attempt);
    if (peer)
        channel_hold(peer->channel, TO_TRACKER(KILL_ATTEMPT, .kill_attempt = id.text));
}

void trackers_forget_job(struct jobtracker *jt, struct job_id id)
{
    struct id_text name = job_id_text(id);
    for (struct peer *peer = LIST_FIRST(&jt->peers); peer; peer = LIST_NEXT(peer, link)) {
        struct job_id *assigned = find_assigned(peer, id);
        if (assigned) {
            *assigned = peer->assigned[--peer->assigned_count];
            channel_hold(peer->channel, TO_TRACKER(FORGET_JOB, .forget_job = name.text));
        }
    }
}

void trackers_drop(struct jobtracker *jt, const char *name)
{
    log_warning("lost %s: it has been silent for too long", name);
    /* It may have joined anew since the scheduler gave it up. */
    sched_tracker_lost(jt->sched, name);
    struct peer *peer = find(jt, name);
    if (peer)
        peer_free(peer);
}

bool trackers_drain(struct jobtracker *jt, const char *name)
{
    struct peer *peer = find(jt, name);
    if (peer)
        channel_hold(peer->channel, TO_TRACKER(DRAIN, .drain = true));
    return peer != NULL;
}
