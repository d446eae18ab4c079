#include "jobtracker/core/sched.h"

#include <search.h>

#include "jobtracker/core/model.h"

struct sched *sched_new(const struct sched_options *options)
{
    struct sched *s = xcalloc(1, sizeof *s);
    s->options = *options;
    TAILQ_INIT(&s->active_jobs);
    TAILQ_INIT(&s->live_trackers);
    TAILQ_INIT(&s->free_trackers);
    return s;
}

void sched_free(struct sched *s)
{
    if (!s)
        return;
    for (struct sched_action action; sched_next_action(s, &action);)
        continue;
    free(s->actions);
    tdestroy(s->jobs, job_destroy);
    for (size_t i = 0; i < s->tracker_names.count; i++)
        free(s->trackers[i]);
    free(s->trackers);
    names_free(&s->tracker_names);
    free(s);
}

void sched_set_time(struct sched *s, uint64_t now_ms)
{
    s->now = now_ms;
}

void sched_emit(struct sched *s, struct sched_action action)
{
    ARRAY_RESERVE(s->actions, s->action_capacity, s->action_count + 1);
    s->actions[s->action_count++] = action;
}

bool sched_next_action(struct sched *s, struct sched_action *out)
{
    message_free(s->lent_report);
    s->lent_report = NULL;
    if (s->actions_taken == s->action_count) {
        s->actions_taken = s->action_count = 0;
        return false;
    }
    *out = s->actions[s->actions_taken++];
    s->lent_report = (Pb__TaskReport *)out->report;
    return true;
}

static struct attempt *running_attempt(const struct sched *s, struct attempt_id id)
{
    struct attempt *attempt = attempt_find(s, id);
    return attempt && attempt->state == PB__ATTEMPT_STATE__ATTEMPT_RUNNING ? attempt : NULL;
}

void sched_attempt_progress(struct sched *s, struct attempt_id id, struct position entry,
                            uint64_t consumed)
{
    struct attempt *attempt = running_attempt(s, id);
    if (!attempt)
        return;
    struct task *task = attempt->task;
    attempt->consumed = MAX(attempt->consumed, MIN(consumed, split_bytes(&task->split)));
    task_note_progress(task, attempt->consumed);
    if (!attempt->has_entry) {
        attempt->has_entry = true;
        attempt->entry = entry;
        chain_update(task);
    }
}

static bool was_cancelled(const Pb__TaskReport *report)
{
    return report->outcome == PB__OUTCOME__OUTCOME_FAILED && report->failure &&
           report->failure->kind == ERR_CANCELLED;
}

void sched_attempt_ended(struct sched *s, struct attempt_id id, const Pb__TaskReport *report)
{
    struct attempt *attempt = attempt_find(s, id);
    if (!attempt || !attempt->holds_slot)
        return;
    struct task *task = attempt->task;
    attempt->tracker->finished_attempts++;
    attempt_leave_slot(attempt);
    if (attempt == task->running && was_cancelled(report)) {
        attempt_lose(attempt, "its tracker stopped it");
    } else if (attempt == task->running) {
        attempt_hold(attempt, report);
        chain_update(task);
    }
    job_settle(task->job);
}

void sched_attempt_forbid_retry(struct sched *s, struct attempt_id id)
{
    struct attempt *attempt = running_attempt(s, id);
    if (attempt)
        attempt->forbids_retry = true;
}

void sched_job_restore(struct sched *s, struct attempt_id id, const Pb__TaskReport *report)
{
    struct sched_job *job = job_find(s, id.task.job);
    if (!job || job->stage != STAGE_ACTIVE || id.task.kind != TASK_MAP ||
        id.task.index >= job->maps.count)
        return;
    struct task *task = task_get(job, id.task.index);
    if (task->attempts || task->state == PB__TASK_STATE__TASK_COMPLETE)
        return;
    struct attempt *attempt = attempt_add(task, id.number, NULL);
    attempt->confirmed = true; /* it was, when it was stored */
    attempt_hold(attempt, report);
    chain_update(task);
    job_settle(job);
}
