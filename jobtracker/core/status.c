/* Each message is built on the stack from borrowed parts, and then copied. */
#include "jobtracker/core/model.h"

struct attempt_parts {
    Pb__AttemptStatus message;
    Pb__Failure reason;
    struct id_text id;
};

static Pb__AttemptStatus *describe_attempt(const struct attempt *attempt,
                                           struct attempt_parts *parts)
{
    *parts = (struct attempt_parts){PB__ATTEMPT_STATUS__INIT, PB__FAILURE__INIT,
                                    attempt_id_text(attempt_id_of(attempt))};
    Pb__AttemptStatus *status = &parts->message;
    bool abandoned = attempt_is_held(attempt) && attempt->task->job->stage != STAGE_ACTIVE;
    status->id = parts->id.text;
    status->state = abandoned ? PB__ATTEMPT_STATE__ATTEMPT_OBSOLETE : attempt->state;
    status->tracker = attempt->tracker ? (char *)attempt->tracker->name : NULL;
    status->confirmed = attempt->confirmed;
    status->start_time = attempt->start_time;
    status->has_finish_time = attempt->state != PB__ATTEMPT_STATE__ATTEMPT_RUNNING;
    status->finish_time = attempt->finish_time;
    status->bytes_done = attempt->consumed;
    if (attempt->state == PB__ATTEMPT_STATE__ATTEMPT_FAILED) {
        status->failure = attempt->report->failure;
    } else if (attempt->kill_reason) {
        parts->reason.kind = ERR_CANCELLED;
        parts->reason.text = (char *)attempt->kill_reason;
        parts->reason.hint = "";
        status->failure = &parts->reason;
    }
    return status;
}

static Pb__TaskState shown_state(const struct sched_job *job, Pb__TaskState state)
{
    bool decided = state == PB__TASK_STATE__TASK_COMPLETE || state == PB__TASK_STATE__TASK_FAILED;
    return decided || job->stage == STAGE_ACTIVE ? state : PB__TASK_STATE__TASK_KILLED;
}

static Pb__TaskStatus *copy_with_attempts(Pb__TaskStatus status, const struct task *task)
{
    size_t count = status.n_attempts = task->attempt_count;
    struct attempt_parts *parts = xcalloc(count, sizeof *parts);
    status.attempts = xcalloc(count, sizeof *status.attempts);
    for (const struct attempt *attempt = task->attempts; attempt; attempt = attempt->older) {
        count--;
        status.attempts[count] = describe_attempt(attempt, &parts[count]);
    }
    Pb__TaskStatus *copy = message_copy(&status);
    free(status.attempts);
    free(parts);
    return copy;
}

Pb__TaskStatus *sched_task_status(const struct sched *s, struct task_id id)
{
    static const struct task untouched = {.state = PB__TASK_STATE__TASK_PENDING};
    const struct sched_job *job = job_find(s, id.job);
    if (!job || id.kind != TASK_MAP || id.index >= job->maps.count)
        return NULL;
    const struct task *task = task_find(&job->maps, id.index);
    if (!task)
        task = &untouched;
    struct split split = splits_at(&job->maps.splits, id.index);
    struct id_text text = task_id_text(id);
    Pb__TaskStatus status = PB__TASK_STATUS__INIT;
    status.id = text.text;
    status.state = shown_state(job, task->state);
    status.input = split.inputs[0]->name;
    status.input_count = (uint32_t)split.input_count;
    status.start = split.start;
    status.end = split.end;
    status.bytes_done = task == &job->maps.empty ? split_bytes(&split) : task->bytes_done;
    return copy_with_attempts(status, task);
}

static double progress_of(const struct task_table *table)
{
    if (table->splits.bytes)
        return (double)table->bytes_done / (double)table->splits.bytes;
    return table->count ? (double)table->in_state[PB__TASK_STATE__TASK_COMPLETE] / table->count : 1;
}

static Pb__PhaseStatus describe_phase(const struct sched_job *job, const struct task_table *table)
{
    Pb__PhaseStatus status = PB__PHASE_STATUS__INIT;
    status.total = table->count;
    status.complete = table->in_state[PB__TASK_STATE__TASK_COMPLETE];
    status.failed = table->in_state[PB__TASK_STATE__TASK_FAILED];
    uint32_t undecided = status.total - status.complete - status.failed;
    if (job->stage == STAGE_ACTIVE) {
        status.pending = table->in_state[PB__TASK_STATE__TASK_PENDING];
        status.running = undecided - status.pending;
    } else {
        status.killed = undecided;
    }
    status.failed_attempts = job->failed_attempts;
    status.killed_attempts = job->killed_attempts;
    status.bytes_total = table->splits.bytes;
    status.bytes_done = table->bytes_done;
    status.progress = progress_of(table);
    return status;
}

static Pb__JobState state_of(const struct sched_job *job)
{
    if (job->stage != STAGE_ENDED)
        return job->last_turn || job->start_time ? PB__JOB_STATE__JOB_RUNNING
                                                 : PB__JOB_STATE__JOB_PREP;
    if (!job->failure)
        return PB__JOB_STATE__JOB_SUCCEEDED;
    return job->failure->kind == ERR_CANCELLED ? PB__JOB_STATE__JOB_KILLED
                                               : PB__JOB_STATE__JOB_FAILED;
}

static Pb__JobStatus *copy_with_failures(Pb__JobStatus status, const struct sched_job *job)
{
    struct attempt_parts parts[RECENT_FAILURES];
    Pb__AttemptStatus *failures[RECENT_FAILURES];
    status.recent_failures = failures;
    for (size_t i = 0; i < RECENT_FAILURES; i++) {
        const struct attempt *attempt =
            job->recent_failures[(job->failed_attempts + i) % RECENT_FAILURES];
        if (attempt)
            failures[status.n_recent_failures++] = describe_attempt(attempt, &parts[i]);
    }
    struct id_text failed_by;
    if (job->failed_by) {
        failed_by = attempt_id_text(attempt_id_of(job->failed_by));
        status.failed_attempt = failed_by.text;
    }
    status.failure = job->failure;
    return message_copy(&status);
}

Pb__JobStatus *sched_job_status(const struct sched *s, struct job_id id)
{
    const struct sched_job *job = job_find(s, id);
    if (!job)
        return NULL;
    struct id_text text = job_id_text(id);
    Pb__PhaseStatus maps = describe_phase(job, &job->maps);
    Pb__JobStatus status = PB__JOB_STATUS__INIT;
    status.id = text.text;
    status.name = (char *)job->spec.name;
    status.user = (char *)job->spec.user;
    status.state = state_of(job);
    status.priority = job->spec.priority;
    status.submit_time = job->spec.submit_time;
    status.has_start_time = job->start_time != 0;
    status.start_time = job->start_time;
    status.has_finish_time = job->stage == STAGE_ENDED;
    status.finish_time = job->finish_time;
    status.maps = &maps;
    status.tally = tally_to_message(&job->tally);
    status.warnings = job->warnings.items;
    status.n_warnings = job->warnings.count;
    Pb__JobStatus *copy = copy_with_failures(status, job);
    message_free(status.tally);
    return copy;
}

static Pb__TrackerStatus *describe_tracker(const struct tracker *tracker)
{
    Pb__TrackerStatus status = PB__TRACKER_STATUS__INIT;
    status.name = (char *)tracker->name;
    status.map_slots = tracker->slots;
    status.running_maps = tracker->slots_held;
    status.last_heard = tracker->last_heard;
    status.finished_attempts = tracker->finished_attempts;
    status.failed_attempts = tracker->failed_attempts;
    return message_copy(&status);
}

Pb__ClusterStatus *sched_cluster_status(const struct sched *s)
{
    Pb__ClusterStatus *status = xmalloc(sizeof *status);
    pb__cluster_status__init(status);
    status->trackers = xcalloc(s->tracker_names.count, sizeof *status->trackers);
    for (size_t i = 0; i < s->tracker_names.count; i++) {
        const struct tracker *tracker = s->trackers[i];
        if (!tracker->live)
            continue;
        status->trackers[status->n_trackers++] = describe_tracker(tracker);
        status->map_slots += tracker->slots;
        status->running_maps += tracker->slots_held;
    }
    const struct sched_job *job;
    TAILQ_FOREACH (job, &s->active_jobs, in_active)
        status->active_jobs++;
    return status;
}
