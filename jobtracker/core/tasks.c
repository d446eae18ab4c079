#include "jobtracker/core/model.h"

enum { PAGE_TASKS = 512 };

void tasks_init(struct sched_job *job)
{
    struct task_table *table = &job->maps;
    splits_init(&table->splits, job->spec.plan);
    table->count = (uint32_t)table->splits.count;
    table->pages = xcalloc(table->count / PAGE_TASKS + 1, sizeof *table->pages);
    table->empty.state = PB__TASK_STATE__TASK_COMPLETE;
    table->in_state[PB__TASK_STATE__TASK_PENDING] = table->count;
}

static void free_record(struct task_table *table, struct task *task)
{
    if (!task || task == &table->empty)
        return;
    while (task->attempts) {
        struct attempt *attempt = task->attempts;
        task->attempts = attempt->older;
        message_free(attempt->report);
        free(attempt);
    }
    buf_free(&task->checkpoint.context);
    free(task);
}

void tasks_free(struct task_table *table)
{
    for (size_t page = 0; page <= table->count / PAGE_TASKS; page++) {
        for (size_t i = 0; table->pages[page] && i < PAGE_TASKS; i++)
            free_record(table, table->pages[page][i]);
        free(table->pages[page]);
    }
    free(table->pages);
    heap_free(&table->reruns);
    splits_free(&table->splits);
}

struct task *task_find(const struct task_table *table, uint32_t index)
{
    if (index < table->swept)
        return (struct task *)&table->empty;
    struct task **page = index < table->count ? table->pages[index / PAGE_TASKS] : NULL;
    return page ? page[index % PAGE_TASKS] : NULL;
}

static struct task **cell_of(struct task_table *table, uint32_t index)
{
    struct task ***page = &table->pages[index / PAGE_TASKS];
    if (!*page)
        *page = xcalloc(PAGE_TASKS, sizeof **page);
    return &(*page)[index % PAGE_TASKS];
}

struct task *task_get(struct sched_job *job, uint32_t index)
{
    struct task *task = task_find(&job->maps, index);
    if (task)
        return task;
    struct split split = splits_at(&job->maps.splits, index);
    task = xmalloc(sizeof *task);
    *task = (struct task){
        .job = job,
        .index = index,
        .state = PB__TASK_STATE__TASK_PENDING,
        .split = split,
        .confirmed = split.start == 0,
    };
    *cell_of(&job->maps, index) = task;
    return task;
}

static void set_state(struct task *task, Pb__TaskState state)
{
    task->job->maps.in_state[task->state]--;
    task->job->maps.in_state[state]++;
    task->state = state;
}

static bool is_decided(const struct task *task)
{
    return task->state == PB__TASK_STATE__TASK_COMPLETE ||
           task->state == PB__TASK_STATE__TASK_FAILED;
}

static bool wants_run(const struct task *task)
{
    return !is_decided(task) && !task->running && chain_wants_run(task);
}

static Pb__TaskState undecided_state(const struct task *task)
{
    if (task->running)
        return PB__TASK_STATE__TASK_RUNNING;
    for (const struct attempt *attempt = task->attempts; attempt; attempt = attempt->older)
        if (attempt_is_held(attempt))
            return PB__TASK_STATE__TASK_UNCONFIRMED;
    return PB__TASK_STATE__TASK_PENDING;
}

void task_review(struct task *task)
{
    if (is_decided(task))
        return;
    struct task_table *table = &task->job->maps;
    set_state(task, undecided_state(task));
    if (!task->queued && task->index < table->fresh && wants_run(task)) {
        task->queued = true;
        heap_push(&table->reruns, task->index);
    }
}

void task_note_progress(struct task *task, uint64_t bytes)
{
    if (bytes > task->bytes_done) {
        task->job->maps.bytes_done += bytes - task->bytes_done;
        task->bytes_done = bytes;
    }
}

void task_complete(struct task *task, struct attempt *winner)
{
    for (struct attempt *attempt = task->attempts; attempt; attempt = attempt->older)
        if (attempt == task->running || attempt_is_held(attempt))
            attempt_drop(attempt, PB__ATTEMPT_STATE__ATTEMPT_OBSOLETE,
                         winner ? "another attempt won" : "no record starts in its split");
    task->decisive = winner;
    task_note_progress(task, split_bytes(&task->split));
    buf_free(&task->checkpoint.context);
    set_state(task, PB__TASK_STATE__TASK_COMPLETE);
}

void task_complete_empty(struct sched_job *job, uint32_t index, uint64_t bytes)
{
    struct task_table *table = &job->maps;
    struct task **cell = cell_of(table, index);
    if (*cell) {
        task_complete(*cell, NULL);
        return;
    }
    *cell = &table->empty;
    table->in_state[PB__TASK_STATE__TASK_PENDING]--;
    table->in_state[PB__TASK_STATE__TASK_COMPLETE]++;
    table->bytes_done += bytes;
}

void task_fail(struct task *task, struct attempt *cause)
{
    struct sched_job *job = task->job;
    task->decisive = cause;
    set_state(task, PB__TASK_STATE__TASK_FAILED);
    if (!job->maps.failed || task->index < job->maps.failed->index)
        job->maps.failed = task;
    struct attempt *attempt;
    LIST_FOREACH (attempt, &job->slot_holders, in_job) {
        if (attempt == attempt->task->running && attempt->task->index > task->index) {
            attempt_drop(attempt, PB__ATTEMPT_STATE__ATTEMPT_KILLED, "an earlier task failed");
            task_review(attempt->task);
        }
    }
}

/* True if a killed attempt has yet to report. */
static bool is_still_needed(const struct task *task)
{
    for (const struct attempt *attempt = task->attempts; attempt; attempt = attempt->older)
        if (attempt->holds_slot)
            return true;
    return false;
}

static void forget_failures(struct sched_job *job, const struct task *task)
{
    for (size_t i = 0; task->failures && i < RECENT_FAILURES; i++)
        if (job->recent_failures[i] && job->recent_failures[i]->task == task)
            job->recent_failures[i] = NULL;
}

static void sweep(struct sched_job *job)
{
    struct task_table *table = &job->maps;
    while (table->swept < table->frontier) {
        struct task **cell = cell_of(table, table->swept);
        if (is_still_needed(*cell))
            return;
        forget_failures(job, *cell);
        free_record(table, *cell);
        *cell = &table->empty;
        if (++table->swept % PAGE_TASKS == 0) {
            struct task ***page = &table->pages[table->swept / PAGE_TASKS - 1];
            free(*page);
            *page = NULL;
        }
    }
}

/* Tallies are summed in the order of the input, so that their examples do not depend on timing. */
void tasks_advance_frontier(struct sched_job *job)
{
    struct task_table *table = &job->maps;
    for (;; table->frontier++) {
        struct task *task = task_find(table, table->frontier);
        if (!task || task->state != PB__TASK_STATE__TASK_COMPLETE)
            break;
        struct attempt *winner = task->decisive;
        if (winner && winner->report) {
            tally_add_message(&job->tally, winner->report->tally);
            message_free(winner->report);
            winner->report = NULL;
        }
    }
    table->fresh = MAX(table->fresh, table->frontier);
    if (job->spec.drops_history)
        sweep(job);
}

/* No task from this one on may start now. */
static uint32_t launch_limit(const struct sched_job *job)
{
    const struct task_table *table = &job->maps;
    uint64_t limit = table->failed ? table->failed->index : table->count;
    uint64_t window_end = (uint64_t)table->frontier + job->spec.window;
    return (uint32_t)(job->spec.window ? MIN(limit, window_end) : limit);
}

struct task *tasks_next_rerun(struct sched_job *job)
{
    struct heap *reruns = &job->maps.reruns;
    for (; reruns->count && reruns->items[0] < launch_limit(job); heap_pop(reruns)) {
        struct task *task = task_get(job, reruns->items[0]);
        if (wants_run(task))
            return task;
        task->queued = false;
    }
    return NULL;
}

/* A stream can be read only once, and a read that blocks cannot be cancelled. */
static bool must_wait_its_turn(const struct task *task)
{
    return task->split.inputs[0]->is_stream && task->index != task->job->maps.frontier;
}

struct task *tasks_next_fresh(struct sched_job *job)
{
    for (; job->maps.fresh < launch_limit(job); job->maps.fresh++) {
        struct task *task = task_get(job, job->maps.fresh);
        if (wants_run(task))
            return must_wait_its_turn(task) ? NULL : task;
    }
    return NULL;
}
