#include "common/job/counters.h"
#include "jobtracker/core/model.h"

struct attempt_id attempt_id_of(const struct attempt *attempt)
{
    const struct task *task = attempt->task;
    return (struct attempt_id){{task->job->spec.id, TASK_MAP, task->index}, attempt->number};
}

struct attempt *attempt_find(const struct sched *s, struct attempt_id id)
{
    const struct sched_job *job = job_find(s, id.task.job);
    if (!job || id.task.kind != TASK_MAP)
        return NULL;
    const struct task *task = task_find(&job->maps, id.task.index);
    struct attempt *attempt = task ? task->attempts : NULL;
    while (attempt && attempt->number != id.number)
        attempt = attempt->older;
    return attempt;
}

static void announce(const struct attempt *attempt, enum sched_action_kind kind)
{
    if (!attempt->tracker)
        return; /* restored */
    struct sched_job *job = attempt->task->job;
    sched_emit(job->sched,
               (struct sched_action){
                   .kind = kind,
                   .job = job->spec.id,
                   .attempt = attempt_id_of(attempt),
                   .tracker = attempt->tracker->name,
                   .report = kind == SCHED_COMMIT ? message_copy(attempt->report) : NULL,
               });
}

struct attempt *attempt_add(struct task *task, uint32_t number, struct tracker *tracker)
{
    struct sched_job *job = task->job;
    struct attempt *attempt = xmalloc(sizeof *attempt);
    *attempt = (struct attempt){
        .task = task,
        .older = task->attempts,
        .number = number,
        .state = PB__ATTEMPT_STATE__ATTEMPT_RUNNING,
        .forbids_retry = task->split.inputs[0]->is_stream, /* what it reads is gone */
        .start_time = job->sched->now,
    };
    task->attempts = task->running = attempt;
    task->attempt_count++;
    tally_add(&job->tally, COUNTER_LAUNCHED_MAPS, 1);
    if (!job->start_time)
        job->start_time = job->sched->now;
    if (tracker)
        slot_take(tracker, attempt);
    task_review(task);
    return attempt;
}

void attempt_leave_slot(struct attempt *attempt)
{
    slot_release(attempt);
    if (attempt != attempt->task->running)
        announce(attempt, SCHED_DISCARD);
}

static void stop_running(struct attempt *attempt)
{
    attempt->task->running = NULL;
    attempt->finish_time = attempt->task->job->sched->now;
}

static Pb__TaskReport *report_of_fault(const char *text)
{
    struct error err;
    error_set(&err, ERR_SYSTEM, "%s", text);
    Pb__Failure failure = failure_of_error(&err);
    Pb__TaskReport report = PB__TASK_REPORT__INIT;
    report.outcome = PB__OUTCOME__OUTCOME_FAILED;
    report.failure = &failure;
    return message_copy(&report);
}

/* Reports come over the network, and nothing has checked them yet. */
static bool makes_sense(const struct attempt *attempt, const Pb__TaskReport *report)
{
    if (report->outcome == PB__OUTCOME__OUTCOME_DONE)
        return (report->exit || !attempt->task->split.continues) &&
               (report->entry || attempt->confirmed);
    if (report->outcome == PB__OUTCOME__OUTCOME_GAVE_UP)
        return !attempt->confirmed;
    return report->outcome == PB__OUTCOME__OUTCOME_FAILED && report->failure;
}

void attempt_hold(struct attempt *attempt, const Pb__TaskReport *report)
{
    stop_running(attempt);
    attempt->state = PB__ATTEMPT_STATE__ATTEMPT_UNCONFIRMED;
    attempt->report = makes_sense(attempt, report)
                          ? message_copy(report)
                          : report_of_fault("the attempt's report is malformed");
    if (attempt->report->entry) {
        attempt->has_entry = true;
        attempt->entry = position_of_message(attempt->report->entry);
    }
    if (attempt->report->outcome == PB__OUTCOME__OUTCOME_DONE) {
        attempt->consumed = split_bytes(&attempt->task->split);
        task_note_progress(attempt->task, attempt->consumed);
    }
}

void attempt_commit(struct attempt *attempt)
{
    attempt->state = PB__ATTEMPT_STATE__ATTEMPT_SUCCEEDED;
    announce(attempt, SCHED_COMMIT);
    task_complete(attempt->task, attempt);
}

/* A task's error must be that of a sequential read, so only a confirmed attempt can give it. */
static bool is_fatal(const struct attempt *attempt)
{
    const struct task *task = attempt->task;
    uint32_t kind = attempt->report->failure->kind;
    return attempt->confirmed &&
           (kind == ERR_BAD_INPUT || kind == ERR_USAGE || attempt->forbids_retry ||
            task->failures >= task->job->spec.max_attempts ||
            task->attempt_count >= ATTEMPT_NUMBERS);
}

void attempt_charge(struct attempt *attempt)
{
    struct task *task = attempt->task;
    struct sched_job *job = task->job;
    attempt->state = PB__ATTEMPT_STATE__ATTEMPT_FAILED;
    task->failures++;
    if (attempt->tracker)
        attempt->tracker->failed_attempts++;
    job->recent_failures[job->failed_attempts++ % RECENT_FAILURES] = attempt;
    tally_add(&job->tally, COUNTER_FAILED_MAPS, 1);
    if (is_fatal(attempt))
        task_fail(task, attempt);
    else
        announce(attempt, SCHED_DISCARD);
}

void attempt_drop(struct attempt *attempt, Pb__AttemptState state, const char *reason)
{
    if (attempt == attempt->task->running)
        stop_running(attempt);
    attempt->state = state;
    attempt->kill_reason = reason;
    if (state == PB__ATTEMPT_STATE__ATTEMPT_KILLED)
        attempt->task->job->killed_attempts++;
    message_free(attempt->report);
    attempt->report = NULL;
    announce(attempt, attempt->holds_slot ? SCHED_KILL : SCHED_DISCARD);
}

void attempt_lose(struct attempt *attempt, const char *reason)
{
    struct task *task = attempt->task;
    if (attempt->forbids_retry || task->attempt_count >= ATTEMPT_NUMBERS) {
        stop_running(attempt);
        attempt->report = report_of_fault(reason);
        attempt_charge(attempt);
    } else {
        attempt_drop(attempt, PB__ATTEMPT_STATE__ATTEMPT_KILLED, reason);
    }
    task_review(task);
}
