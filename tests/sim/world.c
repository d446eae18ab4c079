#include "tests/sim/world.h"

#include "common/base/message.h"
#include "common/job/counters.h"

enum { MAX_JOBS = 3, MAX_TRACKERS = 8, EXPIRY_MS = 20, CALM_STEPS = 200000 };

struct sim_attempt {
    struct attempt_id id;
    struct reading reading;
    struct sim_tracker *tracker; /* NULL once the scheduler must have freed its slot */
    bool discarded;
};

struct sim_job {
    struct corpus corpus;
    struct truth truth;
    struct sched_job_spec spec;
    size_t *winners; /* the stored commits: for each task, an attempt's place plus one, or 0 */
    double progress;
    bool ended;
};

struct sim_tracker {
    char name[2];
    bool joined, frozen;
    uint32_t running;
};

struct message {
    size_t attempt;
    bool is_end; /* otherwise it is progress */
};

struct world {
    const struct world_shape *shape;
    struct rng rng;
    uint64_t now;
    struct sched *sched;
    struct sim_job jobs[MAX_JOBS];
    uint32_t jobs_ended;
    struct sim_tracker trackers[MAX_TRACKERS];
    struct names attempt_names;
    struct sim_attempt *attempts; /* beside their names */
    size_t attempt_capacity;
    struct message *network;
    size_t in_flight, network_capacity;
    struct world_result result;
};

static bool require(struct world *w, bool holds, const char *promise)
{
    if (!holds && !w->result.violation)
        w->result.violation = promise;
    return holds;
}

static bool mishap(struct world *w, unsigned percent)
{
    return w->now < w->shape->stormy_steps && rng_chance(&w->rng, percent);
}

static struct sim_job *job_of(struct world *w, struct job_id id)
{
    return &w->jobs[id.serial - 1];
}

static size_t place_of(const struct world *w, const char *attempt)
{
    return names_find(&w->attempt_names, slice_of(attempt));
}

static void post(struct world *w, struct message message)
{
    ARRAY_RESERVE(w->network, w->network_capacity, w->in_flight + 1);
    w->network[w->in_flight++] = message;
}

static void crash(struct sim_attempt *attempt)
{
    struct error err;
    error_set(&err, ERR_SYSTEM, "crashed");
    Pb__Failure failure = failure_of_error(&err);
    Pb__TaskReport report = PB__TASK_REPORT__INIT;
    report.outcome = PB__OUTCOME__OUTCOME_FAILED;
    report.failure = &failure;
    message_free(attempt->reading.report);
    attempt->reading.report = message_copy(&report);
}

static void launch(struct world *w, const struct sched_launch *order)
{
    struct sim_job *job = job_of(w, order->attempt.task.job);
    struct sim_tracker *tracker = &w->trackers[order->tracker[0] - 'a'];
    uint32_t index = order->attempt.task.index;
    require(w, !job->winners[index], "a committed task never runs again");
    require(w, tracker->joined && ++tracker->running <= w->shape->slots, "work goes to free slots");
    uint32_t frontier = sched_job_frontier(w->sched, job->spec.id);
    require(w, !job->spec.window || index < frontier + job->spec.window, "the window holds");
    size_t place = w->attempt_names.count;
    struct id_text name = attempt_id_text(order->attempt);
    if (!require(w, names_add(&w->attempt_names, slice_of(name.text)) == place, "names are unique"))
        return;
    ARRAY_RESERVE(w->attempts, w->attempt_capacity, place + 1);
    w->attempts[place] = (struct sim_attempt){
        order->attempt, corpus_read(&job->corpus, order->task->map), tracker, false};
    w->result.scanned_bytes += w->attempts[place].reading.scanned;
    if (mishap(w, 10))
        crash(&w->attempts[place]);
    post(w, (struct message){place, false});
    post(w, (struct message){place, true});
}

static void commit(struct world *w, size_t place)
{
    const struct sim_attempt *attempt = &w->attempts[place];
    struct sim_job *job = job_of(w, attempt->id.task.job);
    uint32_t index = attempt->id.task.index;
    require(w, !job->winners[index], "a task commits once");
    require(w, !attempt->discarded, "what is discarded is not committed");
    require(w, index >= job->truth.tasks || attempt->reading.digest == job->truth.digests[index],
            "only the rows of a sequential read are committed");
    job->winners[index] = place + 1;
}

static void discard(struct world *w, size_t place)
{
    struct sim_attempt *attempt = &w->attempts[place];
    require(w, job_of(w, attempt->id.task.job)->winners[attempt->id.task.index] != place + 1,
            "what is committed is not discarded");
    attempt->discarded = true;
}

static void publish(struct world *w, struct sim_job *job)
{
    const struct output_manifest *manifest = sched_job_manifest(w->sched, job->spec.id);
    require(w, manifest->count == (job->spec.drops_history ? 0 : job->corpus.splits.count),
            "the manifest has a line for each task");
    for (size_t i = 0; i < manifest->count; i++) {
        const char *name = manifest->attempts[i];
        require(w, (name ? place_of(w, name) + 1 : 0) == job->winners[i], "winners are published");
    }
    sched_job_published(w->sched, job->spec.id, NULL, NULL);
}

static void check_end(struct world *w, struct sim_job *job)
{
    const struct truth *truth = &job->truth;
    Pb__JobStatus *status = sched_job_status(w->sched, job->spec.id);
    if (truth->error)
        require(w, status->failure && strcmp(status->failure->text, truth->error) == 0,
                "a job fails with its first fault");
    else
        require(w, status->state == PB__JOB_STATE__JOB_SUCCEEDED && status->maps->progress == 1,
                "a sound job succeeds");
    message_free(status);
    for (uint64_t i = 0; i < truth->tasks; i++) {
        bool runs = truth->digests[i] || splits_at(&job->corpus.splits, i).start == 0;
        require(w, runs == (job->winners[i] != 0), "just the splits with no record are empty");
    }
    int64_t records = tally_get(sched_job_tally(w->sched, job->spec.id), COUNTER_MAP_INPUT_RECORDS);
    require(w, (uint64_t)records == truth->records, "each record counts once");
    sched_job_forget(w->sched, job->spec.id);
    job->ended = true;
    w->jobs_ended++;
}

static void disconnect(struct world *w, struct sim_tracker *tracker)
{
    tracker->joined = tracker->frozen = false;
    tracker->running = 0;
    for (size_t i = 0; i < w->attempt_names.count; i++)
        if (w->attempts[i].tracker == tracker)
            w->attempts[i].tracker = NULL;
}

static void act(struct world *w, const struct sched_action *action)
{
    size_t place = place_of(w, attempt_id_text(action->attempt).text);
    switch (action->kind) {
    case SCHED_UNCOMMIT:
    case SCHED_TASK_FAILED:
    case SCHED_KILL: /* it may come too late, so the attempt still reports what it would have */
        break;
    case SCHED_COMMIT:
        commit(w, place);
        break;
    case SCHED_DISCARD:
        discard(w, place);
        break;
    case SCHED_PUBLISH:
        publish(w, job_of(w, action->job));
        break;
    case SCHED_JOB_ENDED:
        check_end(w, job_of(w, action->job));
        break;
    case SCHED_DROP_TRACKER:
        require(w, w->trackers[action->tracker[0] - 'a'].frozen, "only silent trackers expire");
        disconnect(w, &w->trackers[action->tracker[0] - 'a']);
        break;
    }
}

static void obey(struct world *w)
{
    for (struct sched_action action; sched_next_action(w->sched, &action);)
        act(w, &action);
    for (struct sched_launch order; sched_next_launch(w->sched, &order); message_free(order.task))
        launch(w, &order);
}

static void deliver(struct world *w)
{
    size_t pick = rng_below(&w->rng, w->in_flight);
    struct message message = w->network[pick];
    struct sim_attempt *attempt = &w->attempts[message.attempt];
    if (attempt->tracker && attempt->tracker->frozen)
        return;
    if (!mishap(w, 10))
        w->network[pick] = w->network[--w->in_flight];
    const Pb__TaskReport *report = attempt->reading.report;
    if (message.is_end) {
        if (attempt->tracker)
            attempt->tracker->running--;
        attempt->tracker = NULL;
        sched_attempt_ended(w->sched, attempt->id, report);
    } else if (report->entry) {
        sched_attempt_progress(w->sched, attempt->id, position_of_message(report->entry),
                               attempt->reading.scanned);
    }
}

static void resume_job(struct world *w, struct sim_job *job)
{
    sched_job_add(w->sched, &job->spec);
    job->spec.restarts++;
    job->progress = 0;
    uint64_t count = job->corpus.splits.count, first = rng_below(&w->rng, count);
    for (uint64_t i = 0; i < count; i++) {
        size_t winner = job->winners[(first + i) % count];
        if (winner)
            sched_job_restore(w->sched, w->attempts[winner - 1].id, NULL,
                              w->attempts[winner - 1].reading.report);
    }
}

static void restart(struct world *w)
{
    sched_free(w->sched);
    w->sched = sched_new(&(struct sched_options){
        .fold = w->shape->fold ? w->shape->fold : corpus_fold, .tracker_expiry_ms = EXPIRY_MS});
    sched_set_time(w->sched, w->now);
    for (uint32_t i = 0; i < w->shape->trackers; i++)
        disconnect(w, &w->trackers[i]);
    for (uint32_t i = 0; i < w->shape->jobs; i++)
        if (!w->jobs[i].ended)
            resume_job(w, &w->jobs[i]);
}

static void step_tracker(struct world *w, struct sim_tracker *tracker)
{
    if (!tracker->joined || mishap(w, 1)) {
        disconnect(w, tracker);
        tracker->joined = true;
        sched_tracker_join(w->sched, &(struct sched_tracker_spec){.name = tracker->name,
                                                                  .map_slots = w->shape->slots});
    } else if (mishap(w, 1)) {
        disconnect(w, tracker);
        sched_tracker_lost(w->sched, tracker->name);
    } else if (mishap(w, 1)) {
        tracker->frozen = true;
    } else if (!tracker->frozen) {
        sched_tracker_heard(w->sched, tracker->name);
    }
}

static void check_progress(struct world *w, struct sim_job *job)
{
    Pb__JobStatus *status = sched_job_status(w->sched, job->spec.id);
    require(w, status->maps->progress >= job->progress && status->maps->progress <= 1,
            "progress only grows, up to 100%");
    job->progress = status->maps->progress;
    message_free(status);
}

static void step(struct world *w)
{
    sched_set_time(w->sched, ++w->now);
    if (mishap(w, 2))
        restart(w);
    for (uint32_t i = 0; i < w->shape->trackers; i++)
        step_tracker(w, &w->trackers[i]);
    if (w->in_flight)
        deliver(w);
    sched_tick(w->sched);
    obey(w);
    struct sim_job *job = &w->jobs[rng_below(&w->rng, w->shape->jobs)];
    if (!job->ended && rng_chance(&w->rng, 5))
        check_progress(w, job);
}

static void make_job(struct world *w, uint32_t number)
{
    struct sim_job *job = &w->jobs[number];
    corpus_init(&job->corpus, &w->shape->corpus, &w->rng);
    job->truth = corpus_truth(&job->corpus);
    job->winners = xcalloc(job->corpus.splits.count, sizeof *job->winners);
    job->spec = (struct sched_job_spec){
        .id = {202601010000, number + 1},
        .plan = job->corpus.plan,
        .priority = PB__PRIORITY__PRIORITY_NORMAL + rng_below(&w->rng, 2),
        /* In calm weather, a wrong guess that cost an attempt would show. */
        .maps.max_attempts = w->shape->stormy_steps ? 100 : 1,
        .window = w->shape->window,
        .drops_history = w->shape->drops_history,
    };
    w->result.input_bytes += job->corpus.splits.bytes;
}

static void world_free(struct world *w)
{
    sched_free(w->sched);
    for (struct sim_job *job = w->jobs; job < w->jobs + w->shape->jobs; job++) {
        corpus_free(&job->corpus);
        free(job->truth.digests);
        free(job->truth.error);
        free(job->winners);
    }
    for (size_t i = 0; i < w->attempt_names.count; i++)
        message_free(w->attempts[i].reading.report);
    names_free(&w->attempt_names);
    free(w->attempts);
    free(w->network);
}

struct world_result world_run(const struct world_shape *shape, uint64_t seed)
{
    assert_true(shape->jobs <= MAX_JOBS && shape->trackers <= MAX_TRACKERS);
    struct world w = {.shape = shape, .rng = {seed}};
    for (uint32_t i = 0; i < shape->jobs; i++)
        make_job(&w, i);
    for (uint32_t i = 0; i < shape->trackers; i++)
        w.trackers[i].name[0] = (char)('a' + i);
    restart(&w);
    while (w.jobs_ended < shape->jobs && !w.result.violation &&
           require(&w, w.now < shape->stormy_steps + CALM_STEPS, "jobs end once the faults stop"))
        step(&w);
    world_free(&w);
    return w.result;
}
