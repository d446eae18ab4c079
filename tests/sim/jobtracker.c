#include "tests/sim/state.h"

static void set_booked(struct world *w, struct sim_attempt *attempt, bool booked)
{
    uint32_t change = (uint32_t)booked - attempt->booked;
    attempt->tracker->booked[attempt->task->reduce != NULL] += change;
    sim_task_of(w, attempt->id.task)->booked += change;
    attempt->booked = booked;
}

/* The scheduler has lost it, or is about to. */
static void strike_off(struct world *w, struct sim_tracker *tracker)
{
    tracker->joined = tracker->awaited = tracker->connected = false;
    for (size_t i = 0; i < w->attempts.count; i++) {
        struct sim_attempt *attempt = w->attempts.items[i];
        if (attempt->tracker == tracker && attempt->booked) {
            sim_task_of(w, attempt->id.task)->losses++;
            set_booked(w, attempt, false);
        }
    }
}

static void join(struct world *w, struct sim_tracker *tracker)
{
    const char *name = tracker->name;
    tracker->joined = true;
    tracker->last_heard = w->now;
    sched_tracker_join(w->sched, &(struct sched_tracker_spec){name, name, name, w->shape->slots,
                                                              w->shape->slots, !tracker->is_new});
}

static void discard(struct world *w, struct sim_attempt *attempt)
{
    require(w, sim_task_of(w, attempt->id.task)->winner != attempt,
            "what is committed is not discarded");
    attempt->discarded = true;
    attempt->has_output = false;
}

static void commit(struct world *w, struct sim_attempt *attempt)
{
    check_commit(w, attempt);
    sim_task_of(w, attempt->id.task)->winner = attempt;
    w->result.happened[TWIN_WON] += attempt->is_twin;
    w->result.happened[ADOPTED_WON] += attempt->is_adopted;
}

static void uncommit(struct world *w, struct sim_attempt *attempt)
{
    struct sim_task *task = sim_task_of(w, attempt->id.task);
    require(w, task->winner == attempt && w->shape->reduce_stages && w->shape->stormy_steps,
            "only a run that may be lost is un-committed");
    task->winner = NULL;
    sim_job_of(w, attempt->id.task.job)->progress = 0;
    w->result.happened[attempt->task->reduce ? REDUCE_REMADE : RUN_REMADE]++;
}

static void end(struct world *w, struct sim_job *job)
{
    check_end(w, job);
    sched_job_forget(w->sched, job->spec.id);
    job->ended = true;
    w->jobs_ended++;
}

static void expire(struct world *w, struct sim_tracker *tracker)
{
    require(w, w->now - tracker->last_heard > EXPIRY_STEPS, "only silent trackers expire");
    w->result.happened[TRACKER_EXPIRED]++;
    strike_off(w, tracker);
}

static void act(struct world *w, const struct sched_action *action)
{
    struct sim_attempt *attempt = sim_attempt_named(w, attempt_id_text(action->attempt).text);
    switch (action->kind) {
    case SCHED_KILL:
        sim_post(w, MESSAGE_KILL, attempt);
        break;
    case SCHED_COMMIT:
        commit(w, attempt);
        break;
    case SCHED_DISCARD:
        discard(w, attempt);
        break;
    case SCHED_UNCOMMIT:
        uncommit(w, attempt);
        break;
    case SCHED_TASK_FAILED:
        break;
    case SCHED_PUBLISH:
        check_manifest(w, sim_job_of(w, action->job));
        sim_job_of(w, action->job)->publishing = true;
        break;
    case SCHED_JOB_ENDED:
        end(w, sim_job_of(w, action->job));
        break;
    case SCHED_DROP_TRACKER:
        expire(w, &w->trackers[action->tracker[0] - 'a']);
        break;
    }
}

static void take_actions(struct world *w)
{
    for (struct sched_action action; sched_next_action(w->sched, &action);)
        act(w, &action);
}

static bool is_speculative(const struct world *w, struct attempt_id id)
{
    Pb__TaskStatus *task = sched_task_status(w->sched, id.task);
    bool is = task->attempts[task->n_attempts - 1]->occasion == PB__OCCASION__OCCASION_SPECULATIVE;
    message_free(task);
    return is;
}

static void launch(struct world *w, const struct sched_launch *order)
{
    size_t place = names_add(&w->attempt_names, slice_of(attempt_id_text(order->attempt).text));
    if (!require(w, place == w->attempts.count, "names are unique")) {
        message_free(order->task);
        return;
    }
    struct sim_attempt *attempt = xmalloc(sizeof *attempt);
    *attempt = (struct sim_attempt){
        .id = order->attempt,
        .tracker = &w->trackers[order->tracker[0] - 'a'],
        .task = order->task,
        .scheduler = w->schedulers,
        .is_twin = sim_task_of(w, order->attempt.task)->booked && is_speculative(w, order->attempt),
    };
    list_add(&w->attempts, attempt);
    check_launch(w, attempt);
    set_booked(w, attempt, true);
    sim_start(w, attempt);
}

static bool awaits_trackers(const struct world *w)
{
    for (size_t i = 0; i < w->shape->trackers; i++)
        if (w->trackers[i].awaited)
            return true;
    return false;
}

void sim_obey(struct world *w)
{
    for (struct sim_job *job = w->jobs; job < w->jobs + w->shape->jobs; job++)
        if (job->publishing && !job->ended)
            sched_job_published(w->sched, job->spec.id, NULL, NULL);
    take_actions(w);
    for (; w->heard.count; w->heard.count--)
        w->heard.items[w->heard.count - 1]->unacknowledged &= mishap(w, 200);
    if (awaits_trackers(w))
        return;
    for (struct sched_launch order; !w->result.violation && sched_next_launch(w->sched, &order);) {
        take_actions(w);
        launch(w, &order);
    }
    take_actions(w);
}

void sim_hear(struct world *w, struct message message)
{
    struct sim_attempt *attempt = message.attempt;
    const Pb__TaskReport *report = attempt->reading.report;
    if (message.kind == MESSAGE_END) {
        set_booked(w, attempt, false);
        list_add(&w->heard, attempt);
        sched_attempt_ended(w->sched, attempt->id, report);
    } else if (report && report->entry) {
        sched_attempt_progress(w->sched, attempt->id, position_of_message(report->entry),
                               attempt->reading.scanned / 2);
    }
}

void sim_hear_heartbeat(struct world *w, struct sim_tracker *tracker)
{
    tracker->last_heard = w->now;
    sched_tracker_heard(w->sched, tracker->name);
    sched_tracker_set_state(w->sched, tracker->name, tracker->state);
}

static bool is_in_slot(const struct world *w, const struct sim_attempt *attempt)
{
    Pb__TaskStatus *task = sched_task_status(w->sched, attempt->id.task);
    bool runs = task->n_attempts &&
                task->attempts[task->n_attempts - 1]->state == PB__ATTEMPT_STATE__ATTEMPT_RUNNING &&
                sim_attempt_named(w, task->attempts[task->n_attempts - 1]->id) == attempt;
    message_free(task);
    return runs;
}

static void reattach(struct world *w, struct sim_attempt *attempt)
{
    bool is_older = attempt->scheduler != w->schedulers;
    if ((is_older && attempt->discarded) ||
        !sched_attempt_adopt(w->sched, attempt->tracker->name, attempt->id, attempt->task, 0)) {
        const struct sim_job *job = sim_job_of(w, attempt->id.task.job);
        if (!job->ended && !job->killed && !job->spec.drops_history) /* else winners are unknown */
            discard(w, attempt);
        attempt->running = attempt->unacknowledged = false;
        return;
    }
    if (is_older && !attempt->booked && is_in_slot(w, attempt)) {
        set_booked(w, attempt, true);
        attempt->is_adopted = true;
        w->result.happened[ATTEMPT_ADOPTED]++;
    }
    sim_post(w, attempt->running ? MESSAGE_PROGRESS : MESSAGE_END, attempt);
}

void sim_accept(struct world *w, struct sim_tracker *tracker)
{
    if (tracker->is_new || !tracker->joined) {
        strike_off(w, tracker);
        join(w, tracker);
    }
    take_actions(w);
    tracker->connected = true;
    tracker->is_new = tracker->awaited = false;
    sim_hear_heartbeat(w, tracker);
    for (size_t i = 0; i < w->attempts.count; i++) {
        struct sim_attempt *attempt = w->attempts.items[i];
        if (attempt->tracker == tracker && attempt->unacknowledged) {
            reattach(w, attempt);
        } else if (attempt->tracker == tracker && attempt->booked) { /* it never arrived */
            sim_fail(attempt, ERR_CANCELLED);
            sim_hear(w, (struct message){MESSAGE_END, attempt});
            take_actions(w);
        }
    }
}

void sim_notice_hangup(struct world *w, struct sim_tracker *tracker)
{
    sched_tracker_set_state(w->sched, tracker->name, PB__TRACKER_STATE__TRACKER_AWAY);
}

static bool kill_job(struct world *w, const struct sim_job *job)
{
    struct error why;
    error_set(&why, ERR_CANCELLED, "killed");
    return sched_job_abort(w->sched, job->spec.id, &why);
}

void sim_interfere(struct world *w)
{
    struct sim_job *job = &w->jobs[rng_below(&w->rng, w->shape->jobs)];
    if (mishap(w, 10))
        sched_job_set_priority(w->sched, job->spec.id, 1 + rng_below(&w->rng, 5));
    if (mishap(w, 3) && mishap(w, 100))
        job->killed |= kill_job(w, job);
    if (w->running.count && mishap(w, 20)) {
        struct attempt_id id = w->running.items[rng_below(&w->rng, w->running.count)]->id;
        bool fails = rng_chance(&w->rng, 50);
        sim_task_of(w, id.task)->crashes += sched_attempt_abort(w->sched, id, fails) && fails;
    }
}

static void resume(struct world *w, struct sim_job *job)
{
    sched_job_add(w->sched, &job->spec);
    job->spec.restarts++;
    job->progress = 0;
    job->publishing = false;
    if (job->killed)
        kill_job(w, job);
    size_t count = job->stage_starts[w->shape->reduce_stages + 1],
           first = rng_below(&w->rng, count);
    for (size_t i = 0; i < count; i++) {
        const struct sim_attempt *winner = job->tasks[(first + i) % count].winner;
        if (winner)
            sched_job_restore(w->sched, winner->id, winner->tracker->name, winner->reading.report);
    }
}

/* Whatever the old scheduler had yet to say is lost with it. */
void sim_restart(struct world *w)
{
    sched_free(w->sched);
    w->sched =
        sched_new(&(struct sched_options){.fold = corpus_fold,
                                          .tracker_expiry_ms = (uint64_t)EXPIRY_STEPS * STEP_MS,
                                          .max_blacklists = 1,
                                          .blacklist_ms = (uint64_t)100 * STEP_MS});
    sched_set_time(w->sched, w->now * STEP_MS);
    w->result.happened[RESTARTED] += w->schedulers++ > 0;
    w->heard.count = 0;
    for (size_t i = 0; i < w->attempts.count; i++)
        set_booked(w, w->attempts.items[i], false);
    for (struct sim_tracker *t = w->trackers; t < w->trackers + w->shape->trackers; t++) {
        t->connected = false;
        t->awaited = t->joined;
        if (t->joined)
            join(w, t);
        sim_notice_hangup(w, t);
    }
    for (uint32_t i = 0; i < w->shape->jobs; i++)
        if (!w->jobs[i].ended)
            resume(w, &w->jobs[i]);
}
