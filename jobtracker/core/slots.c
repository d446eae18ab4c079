#include "jobtracker/core/model.h"

static bool has_free_slot(const struct tracker *tracker)
{
    return tracker->live && tracker->slots_held < tracker->slots;
}

/* A change to a tracker lies between these two, which also send it to the back of the line. */
static void leave_line(struct sched *s, struct tracker *tracker)
{
    if (has_free_slot(tracker))
        TAILQ_REMOVE(&s->free_trackers, tracker, in_free);
}

static void join_line(struct sched *s, struct tracker *tracker)
{
    if (has_free_slot(tracker))
        TAILQ_INSERT_TAIL(&s->free_trackers, tracker, in_free);
}

void slot_take(struct tracker *tracker, struct attempt *attempt)
{
    struct sched_job *job = attempt->task->job;
    attempt->tracker = tracker;
    attempt->holds_slot = true;
    LIST_INSERT_HEAD(&job->slot_holders, attempt, in_job);
    LIST_INSERT_HEAD(&tracker->slot_holders, attempt, on_tracker);
    job->slots_held++;
    leave_line(job->sched, tracker);
    tracker->slots_held++;
    join_line(job->sched, tracker);
}

void slot_release(struct attempt *attempt)
{
    struct sched_job *job = attempt->task->job;
    attempt->holds_slot = false;
    LIST_REMOVE(attempt, in_job);
    LIST_REMOVE(attempt, on_tracker);
    job->slots_held--;
    leave_line(job->sched, attempt->tracker);
    attempt->tracker->slots_held--;
    join_line(job->sched, attempt->tracker);
}

static struct tracker *live_tracker(const struct sched *s, const char *name)
{
    size_t index = names_find(&s->tracker_names, slice_of(name));
    return index != NAMES_ABSENT && s->trackers[index]->live ? s->trackers[index] : NULL;
}

static void lose(struct sched *s, struct tracker *tracker)
{
    leave_line(s, tracker);
    tracker->live = false;
    TAILQ_REMOVE(&s->live_trackers, tracker, in_live);
    while (!LIST_EMPTY(&tracker->slot_holders)) {
        struct attempt *attempt = LIST_FIRST(&tracker->slot_holders);
        attempt_leave_slot(attempt);
        if (attempt == attempt->task->running)
            attempt_lose(attempt, "its tracker was lost");
        job_settle(attempt->task->job);
    }
}

void sched_tracker_lost(struct sched *s, const char *name)
{
    struct tracker *tracker = live_tracker(s, name);
    if (tracker)
        lose(s, tracker);
}

static struct tracker *tracker_named(struct sched *s, const char *name)
{
    size_t count = s->tracker_names.count;
    size_t index = names_add(&s->tracker_names, slice_of(name));
    if (index == count) {
        ARRAY_RESERVE(s->trackers, s->tracker_capacity, count + 1);
        s->trackers[index] = xcalloc(1, sizeof **s->trackers);
        s->trackers[index]->name = s->tracker_names.items[index].data;
    }
    return s->trackers[index];
}

void sched_tracker_join(struct sched *s, const char *name, uint32_t map_slots)
{
    sched_tracker_lost(s, name);
    struct tracker *tracker = tracker_named(s, name);
    tracker->live = true;
    tracker->slots = map_slots;
    tracker->last_heard = s->now;
    TAILQ_INSERT_TAIL(&s->live_trackers, tracker, in_live);
    join_line(s, tracker);
}

void sched_tracker_heard(struct sched *s, const char *name)
{
    struct tracker *tracker = live_tracker(s, name);
    if (!tracker)
        return;
    tracker->last_heard = s->now;
    TAILQ_REMOVE(&s->live_trackers, tracker, in_live);
    TAILQ_INSERT_TAIL(&s->live_trackers, tracker, in_live);
}

void sched_tick(struct sched *s)
{
    while (s->options.tracker_expiry_ms && !TAILQ_EMPTY(&s->live_trackers)) {
        struct tracker *tracker = TAILQ_FIRST(&s->live_trackers);
        if (s->now <= tracker->last_heard + s->options.tracker_expiry_ms)
            return;
        sched_emit(s, (struct sched_action){.kind = SCHED_DROP_TRACKER, .tracker = tracker->name});
        lose(s, tracker);
    }
}

static bool has_failed_on(const struct task *task, const struct tracker *tracker)
{
    for (const struct attempt *attempt = task->attempts; attempt; attempt = attempt->older)
        if (attempt->tracker == tracker && attempt->state == PB__ATTEMPT_STATE__ATTEMPT_FAILED)
            return true;
    return false;
}

/* A task waits for a tracker on which it has not failed, as long as there is one: a broken tracker
 * is always the first to have a free slot. */
static struct tracker *tracker_for(const struct sched *s, const struct task *task)
{
    struct tracker *tracker;
    TAILQ_FOREACH (tracker, &s->free_trackers, in_free)
        if (!has_failed_on(task, tracker))
            return tracker;
    TAILQ_FOREACH (tracker, &s->live_trackers, in_live)
        if (tracker->slots && !has_failed_on(task, tracker))
            return NULL;
    return TAILQ_FIRST(&s->free_trackers);
}

struct placement {
    struct task *task;
    struct tracker *tracker;
};

static bool place(const struct sched *s, struct task *task, struct placement *out)
{
    struct tracker *tracker = task ? tracker_for(s, task) : NULL;
    if (tracker)
        *out = (struct placement){task, tracker};
    return tracker != NULL;
}

/* Priority first; then fair shares; then turns, which share even a single slot. */
static bool deserves_more(const struct sched_job *a, const struct sched_job *b)
{
    if (a->spec.priority != b->spec.priority)
        return a->spec.priority > b->spec.priority;
    if (a->slots_held != b->slots_held)
        return a->slots_held < b->slots_held;
    return a->last_turn < b->last_turn;
}

static struct placement best_placement(struct sched *s)
{
    struct placement best = {0};
    struct sched_job *job;
    TAILQ_FOREACH (job, &s->active_jobs, in_active) {
        if (best.task && !deserves_more(job, best.task->job))
            continue;
        if (!place(s, tasks_next_rerun(job), &best))
            place(s, tasks_next_fresh(job), &best);
    }
    return best;
}

bool sched_next_launch(struct sched *s, struct sched_launch *out)
{
    if (TAILQ_EMPTY(&s->free_trackers))
        return false;
    struct placement best = best_placement(s);
    if (!best.task)
        return false;
    struct sched_job *job = best.task->job;
    job->last_turn = ++s->turns;
    job->maps.fresh = MAX(job->maps.fresh, best.task->index + 1);
    uint32_t number = job->spec.restarts * ATTEMPT_NUMBERS + best.task->attempt_count;
    struct attempt *attempt = attempt_add(best.task, number, best.tracker);
    *out = (struct sched_launch){attempt_id_of(attempt), best.tracker->name, chain_brief(attempt)};
    return true;
}
