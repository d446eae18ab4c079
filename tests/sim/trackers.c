#include "common/base/counters.h"
#include "tests/sim/state.h"

void sim_post(struct world *w, enum message_kind kind, struct sim_attempt *attempt)
{
    if (!attempt->tracker->connected || (kind == MESSAGE_PROGRESS && mishap(w, 300)))
        return;
    ARRAY_RESERVE(w->network, w->network_capacity, w->in_flight + 1);
    w->network[w->in_flight++] = (struct message){kind, attempt};
}

static void replace_report(struct sim_attempt *attempt, const Pb__TaskReport *report)
{
    message_free(attempt->reading.report);
    attempt->reading.report = message_copy(report);
}

static void fail_blaming(struct sim_attempt *attempt, enum error_kind kind, char *bad_run)
{
    struct error err;
    error_set(&err, kind, "a mishap");
    Pb__Failure failure = failure_of_error(&err);
    Pb__TaskReport report = PB__TASK_REPORT__INIT;
    report.outcome = PB__OUTCOME__OUTCOME_FAILED;
    report.failure = &failure;
    report.bad_runs = &bad_run;
    report.n_bad_runs = bad_run != NULL;
    replace_report(attempt, &report);
}

void sim_fail(struct sim_attempt *attempt, enum error_kind kind)
{
    fail_blaming(attempt, kind, NULL);
}

static void succeed_as_reduce(struct sim_attempt *attempt)
{
    struct tally tally = {0};
    tally_add(&tally, COUNTER_REDUCE_OUTPUT_RECORDS, 1);
    Pb__TaskReport report = PB__TASK_REPORT__INIT;
    report.outcome = PB__OUTCOME__OUTCOME_DONE;
    report.has_rows = true;
    report.rows = 1;
    report.tally = tally_to_message(&tally);
    replace_report(attempt, &report);
    message_free(report.tally);
    tally_free(&tally);
}

static void run_reduce(struct world *w, struct sim_attempt *attempt)
{
    const Pb__ReduceTask *reduce = attempt->task->reduce;
    attempt->reading.digest = reduce->partition + 1;
    for (size_t i = 0; i < reduce->n_inputs; i++) {
        struct sim_attempt *source = sim_attempt_named(w, reduce->inputs[i]->attempt);
        if (!source->has_output || source->tracker->frozen) {
            fail_blaming(attempt, ERR_SYSTEM, reduce->inputs[i]->attempt);
            sim_task_of(w, source->id.task)->blames++;
            w->result.happened[RUN_BLAMED]++;
            return;
        }
        attempt->reading.digest = sim_mix(attempt->reading.digest, source->reading.digest);
    }
    succeed_as_reduce(attempt);
}

static void hang_up(struct world *w, struct sim_tracker *tracker)
{
    if (tracker->connected && rng_chance(&w->rng, 70))
        sim_notice_hangup(w, tracker);
    tracker->connected = false;
}

void sim_start(struct world *w, struct sim_attempt *attempt)
{
    if (mishap(w, 10))
        hang_up(w, attempt->tracker);
    if (!attempt->tracker->connected)
        return;
    if (attempt->task->map)
        attempt->reading =
            corpus_read(&sim_job_of(w, attempt->id.task.job)->corpus, attempt->task->map);
    else if (rng_chance(&w->rng, 50)) /* the others fetch at their end */
        run_reduce(w, attempt);
    w->result.scanned_bytes += attempt->reading.scanned;
    attempt->due = w->now + rng_below(&w->rng, rng_chance(&w->rng, 5) ? 40 : 4);
    attempt->running = attempt->unacknowledged = true;
    list_add(&w->running, attempt);
    sim_post(w, MESSAGE_PROGRESS, attempt);
}

static void finish(struct world *w, struct sim_attempt *attempt)
{
    if (!attempt->reading.report)
        run_reduce(w, attempt);
    if (mishap(w, 80)) {
        sim_fail(attempt, ERR_SYSTEM);
        sim_task_of(w, attempt->id.task)->crashes++;
    }
    attempt->running = false;
    attempt->has_output =
        !attempt->discarded && attempt->reading.report->outcome == PB__OUTCOME__OUTCOME_DONE;
    sim_post(w, MESSAGE_END, attempt);
}

static void step_attempts(struct world *w)
{
    for (size_t i = w->running.count; i--;) {
        struct sim_attempt *attempt = w->running.items[i];
        if (attempt->running && attempt->due <= w->now && !attempt->tracker->frozen)
            finish(w, attempt);
        if (!attempt->running)
            w->running.items[i] = w->running.items[--w->running.count];
    }
}

/* The output of the last stage is on a shared disk. */
static bool leaves_run(const struct world *w, const struct sim_attempt *attempt)
{
    const Pb__ReduceTask *reduce = attempt->task->reduce;
    return (reduce ? reduce->stage + 1 : 0) < w->shape->reduce_stages;
}

static void die(struct world *w, struct sim_tracker *tracker)
{
    hang_up(w, tracker);
    tracker->up = tracker->frozen = false;
    for (size_t i = 0; i < w->attempts.count; i++) {
        struct sim_attempt *attempt = w->attempts.items[i];
        if (attempt->tracker == tracker) {
            attempt->running = attempt->unacknowledged = false;
            attempt->has_output &= !leaves_run(w, attempt);
        }
    }
}

static void step_live_tracker(struct world *w, struct sim_tracker *tracker)
{
    if (!tracker->connected) {
        if (rng_chance(&w->rng, 30))
            sim_accept(w, tracker);
        return;
    }
    if (mishap(w, 10))
        tracker->state = rng_chance(&w->rng, 50) ? PB__TRACKER_STATE__TRACKER_DRAINING
                                                 : PB__TRACKER_STATE__TRACKER_SHORT_OF_DISK;
    else if (rng_chance(&w->rng, 10))
        tracker->state = PB__TRACKER_STATE__TRACKER_ACTIVE;
    sim_hear_heartbeat(w, tracker);
}

static void step_tracker(struct world *w, struct sim_tracker *tracker)
{
    if (!tracker->up) {
        tracker->up = tracker->is_new = !tracker->stays_down && !mishap(w, 920);
    } else if (mishap(w, 6)) {
        die(w, tracker);
        tracker->stays_down = tracker != w->trackers && rng_chance(&w->rng, 20);
    } else if (mishap(w, 6)) {
        hang_up(w, tracker);
    } else {
        tracker->frozen = mishap(w, tracker->frozen ? 950 : 5);
        if (!tracker->frozen)
            step_live_tracker(w, tracker);
    }
}

static void deliver(struct world *w)
{
    size_t pick = rng_below(&w->rng, w->in_flight);
    struct message message = w->network[pick];
    struct sim_attempt *attempt = message.attempt;
    if (attempt->tracker->frozen)
        return;
    if (!mishap(w, 100)) /* else it will come again */
        w->network[pick] = w->network[--w->in_flight];
    if (!attempt->tracker->connected && rng_chance(&w->rng, 80))
        return;
    if (message.kind != MESSAGE_KILL) {
        sim_hear(w, message);
    } else if (attempt->running) {
        sim_fail(attempt, ERR_CANCELLED);
        finish(w, attempt);
    }
}

void sim_step_trackers(struct world *w)
{
    for (uint32_t i = 0; i < w->shape->trackers; i++)
        step_tracker(w, &w->trackers[i]);
    if (w->attempts.count && mishap(w, 100)) {
        struct sim_attempt *rotten = w->attempts.items[rng_below(&w->rng, w->attempts.count)];
        rotten->has_output &= !leaves_run(w, rotten);
    }
    step_attempts(w);
    for (size_t turns = 1 + w->in_flight / 4; turns && w->in_flight; turns--)
        deliver(w);
}
