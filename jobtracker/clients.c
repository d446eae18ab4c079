#include "jobtracker/state.h"

static void tell_job(struct peer *peer, struct job_id id)
{
    Pb__JobView *view = views_job(peer->jt, id, 0);
    struct id_text name = job_id_text(id);
    channel_hold(peer->channel, view ? TO_CLIENT(JOB, .job = view)
                                     : TO_CLIENT(UNKNOWN_JOB, .unknown_job = name.text));
    message_free(view);
}

static void submit(struct peer *peer, const Pb__Submit *request)
{
    struct job_id id;
    struct error err;
    if (jobs_submit(peer->jt, request, &id, &err) == 0) {
        tell_job(peer, id);
        return;
    }
    Pb__Failure refusal = failure_of_error(&err);
    channel_hold(peer->channel, TO_CLIENT(REFUSAL, .refusal = &refusal));
}

static void kill_job(struct peer *peer, struct job_id id)
{
    jobs_kill(peer->jt, id);
    tell_job(peer, id);
}

static void watch_job(struct peer *peer, struct job_id id)
{
    peer->watched = id;
    peer->has_news = true;
}

static void with_job(struct peer *peer, char *name, void (*serve)(struct peer *, struct job_id))
{
    struct job_id id;
    if (job_id_parse(name, &id))
        serve(peer, id);
    else
        channel_hold(peer->channel, TO_CLIENT(UNKNOWN_JOB, .unknown_job = name));
}

static void tell_overview(struct peer *peer, uint32_t finished_limit)
{
    Pb__JobTrackerView *view = views_overview(peer->jt, finished_limit);
    channel_hold(peer->channel, TO_CLIENT(OVERVIEW, .overview = view));
    message_free(view);
}

int clients_handle(struct peer *peer, const Pb__ToJobTracker *message, struct error *err)
{
    switch (message->body_case) {
    case PB__TO_JOB_TRACKER__BODY_SUBMIT:
        submit(peer, message->submit);
        return 0;
    case PB__TO_JOB_TRACKER__BODY_SHOW_JOB:
        with_job(peer, message->show_job, tell_job);
        return 0;
    case PB__TO_JOB_TRACKER__BODY_KILL_JOB:
        with_job(peer, message->kill_job, kill_job);
        return 0;
    case PB__TO_JOB_TRACKER__BODY_WATCH_JOB:
        with_job(peer, message->watch_job, watch_job);
        return 0;
    case PB__TO_JOB_TRACKER__BODY_OVERVIEW:
        tell_overview(peer, message->overview);
        return 0;
    default:
        return error_set(err, ERR_SYSTEM, "it sent a request that this JobTracker does not know");
    }
}

void clients_note_news(struct jobtracker *jt, struct job_id id)
{
    for (struct peer *peer = LIST_FIRST(&jt->peers); peer; peer = LIST_NEXT(peer, link))
        peer->has_news |= job_id_equal(peer->watched, id);
}

void clients_note_progress(struct jobtracker *jt)
{
    for (struct peer *peer = LIST_FIRST(&jt->peers); peer; peer = LIST_NEXT(peer, link))
        peer->has_news |= peer->watched.serial && !channel_is_behind(peer->channel);
}

void clients_tell_news(struct jobtracker *jt)
{
    for (struct peer *peer = LIST_FIRST(&jt->peers); peer; peer = LIST_NEXT(peer, link)) {
        if (!peer->has_news)
            continue;
        peer->has_news = false;
        tell_job(peer, peer->watched);
        if (!jobs_find(jt, peer->watched))
            peer->watched = (struct job_id){0};
    }
}
