/* runner.h - runs the attempts of one job, one at a time, in the calling thread. `tagmill run` has
 * a runner in each worker thread, and a TaskTracker one in each child process. */
#pragma once

#include "common/codec/position.h"
#include "common/job/job.h"

struct task_progress {
    struct position entry;
    uint64_t consumed; /* stored bytes of the split; no more than it has, unless it is a stream */
};

/* What the process around an attempt gives it. An implementation has this as its first member. */
struct task_host {
    /* Takes the rows, formatted and compressed, of a task that names no output file. */
    struct sink *rows;
    /* Called once the entry is known and before any record is mapped, then for every block of
     * input. Returning false cancels the attempt. */
    bool (*progress)(struct task_host *host, const struct task_progress *progress);
};

struct task_runner;

/* Borrows job. */
struct task_runner *task_runner_new(const struct job *job, struct error *err);
/* The caller frees the report with message_free. Unless it is OUTCOME_DONE, no staging file is
 * left, but host->rows may have taken rows: if the task was confirmed, all before the fault. */
Pb__TaskReport *task_runner_run(struct task_runner *runner, const Pb__Task *task,
                                struct task_host *host);
void task_runner_free(struct task_runner *runner); /* accepts NULL */
