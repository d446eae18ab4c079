/* model.h - the scheduler's state, shared by its parts and private to jobtracker/core:
 *
 *   sched.c     the events about attempts, and the queue of actions
 *   jobs.c      a job's life, from its submission to its end
 *   tasks.c     a job's table of tasks, and which of them runs next
 *   attempts.c  an attempt's life, and what a failure costs its task
 *   chain.c     guess and confirm: which results of map tasks count
 *   slots.c     trackers, and which job gets a free slot
 *   status.c    all of it as messages */
#pragma once

#include <sys/queue.h>

#include "common/base/message.h"
#include "jobtracker/core/heap.h"
#include "jobtracker/core/sched.h"
#include "jobtracker/core/splits.h"

enum {
    ATTEMPT_NUMBERS = 1000, /* that a task has between two restarts */
    RECENT_FAILURES = 16,
};

struct attempt {
    struct task *task;
    struct attempt *older; /* of the same task */
    uint32_t number;
    Pb__AttemptState state;
    struct tracker *tracker; /* NULL if it was restored */
    /* A killed attempt holds its slot until it reports. The links are valid while it does. */
    bool holds_slot;
    LIST_ENTRY(attempt) on_tracker, in_job;
    bool confirmed; /* at its launch */
    bool forbids_retry;
    bool has_entry;
    struct position entry;
    uint64_t consumed;
    uint64_t start_time, finish_time;
    Pb__TaskReport *report;  /* kept while it is needed: until judged and summed, or if it failed */
    const char *kill_reason; /* static */
};

/* Where a split truly begins. */
struct checkpoint {
    struct position entry;
    struct buf context;
};

struct task {
    struct sched_job *job;
    uint32_t index;
    Pb__TaskState state;
    struct attempt *attempts; /* newest first */
    struct attempt *running;  /* NULL, or the one that has not been killed */
    struct attempt *decisive; /* the one that completed or failed it */
    uint32_t attempt_count, failures;
    uint64_t bytes_done;
    bool queued; /* in its job's heap of reruns */

    struct split split;
    bool confirmed; /* the checkpoint is known */
    struct checkpoint checkpoint;
    bool passed_on;     /* the next split has its checkpoint */
    bool followed_exit; /* it has run from an unconfirmed predecessor's exit */
};

/* A task has a record only once something has happened to it, so a plan of millions costs little.
 */
struct task_table {
    struct splits splits;
    uint32_t count;
    struct task ***pages;
    struct task empty; /* stands for every task that is complete and has no history */
    uint32_t in_state[PB__TASK_STATE__TASK_KILLED + 1];
    uint64_t bytes_done;
    uint32_t frontier; /* all tasks before it are complete, and summed */
    uint32_t swept;    /* all tasks before it have lost their records */
    uint32_t fresh;    /* a task before it that wants to run is among the reruns */
    struct heap reruns;
    struct task *failed; /* the earliest; nothing behind it runs */
};

enum job_stage {
    STAGE_ACTIVE,
    STAGE_COMMITTED, /* waits for killed attempts, then is published */
    STAGE_PUBLISHING,
    STAGE_STOPPING, /* waits for killed attempts, then ends */
    STAGE_ENDED,
};

struct sched_job {
    struct sched_job_spec spec; /* first, so that an id is a key; owns name and user */
    struct sched *sched;
    enum job_stage stage;
    TAILQ_ENTRY(sched_job) in_active;
    struct task_table maps;
    LIST_HEAD(, attempt) slot_holders;
    uint32_t slots_held;
    uint64_t last_turn; /* 0 until its first launch */
    uint64_t start_time, finish_time;
    uint32_t failed_attempts, killed_attempts;
    const struct attempt *recent_failures[RECENT_FAILURES]; /* a ring */
    struct tally tally;
    struct warnings warnings;
    Pb__Failure *failure;
    const struct attempt *failed_by;
    struct output_manifest manifest;
};

struct tracker {
    const char *name;
    bool live;
    uint32_t slots, slots_held;
    uint64_t last_heard;
    uint64_t finished_attempts, failed_attempts;
    LIST_HEAD(, attempt) slot_holders;
    TAILQ_ENTRY(tracker) in_live, in_free;
};

struct sched {
    struct sched_options options;
    uint64_t now;
    void *jobs;                          /* a tsearch tree */
    TAILQ_HEAD(, sched_job) active_jobs; /* in order of arrival */
    uint64_t turns;                      /* launches so far */
    struct names tracker_names;
    struct tracker **trackers; /* beside their names */
    size_t tracker_capacity;
    TAILQ_HEAD(, tracker) live_trackers; /* the longest silent first */
    TAILQ_HEAD(, tracker) free_trackers; /* those with a free slot, in turn */
    struct sched_action *actions;        /* each owns its report */
    size_t action_count, action_capacity, actions_taken;
    Pb__TaskReport *lent_report;
};

/* sched.c */
void sched_emit(struct sched *s, struct sched_action action);

/* jobs.c */
struct sched_job *job_find(const struct sched *s, struct job_id id);
/* Draws the consequences of whatever has happened to its tasks. May free complete ones. */
void job_settle(struct sched_job *job);
void job_destroy(void *node);

/* tasks.c */
void tasks_init(struct sched_job *job);
void tasks_free(struct task_table *table);
/* NULL if nothing has happened to it. */
struct task *task_find(const struct task_table *table, uint32_t index);
NEVER_NULL struct task *task_get(struct sched_job *job, uint32_t index);
/* Call it after any change to a task's attempts: it restates the task, and queues it if need be. */
void task_review(struct task *task);
void task_note_progress(struct task *task, uint64_t bytes);
void task_complete(struct task *task, struct attempt *winner);
void task_complete_empty(struct sched_job *job, uint32_t index, uint64_t bytes);
void task_fail(struct task *task, struct attempt *cause);
void tasks_advance_frontier(struct sched_job *job);
/* The first task that must run again, and the first that has not had its turn. May be NULL. */
struct task *tasks_next_rerun(struct sched_job *job);
struct task *tasks_next_fresh(struct sched_job *job);

/* attempts.c */
struct attempt_id attempt_id_of(const struct attempt *attempt);
struct attempt *attempt_find(const struct sched *s, struct attempt_id id);
/* Adds an attempt that runs on tracker, or with a NULL tracker one that ran before a restart. */
struct attempt *attempt_add(struct task *task, uint32_t number, struct tracker *tracker);
/* A running attempt has ended, and waits to be judged. */
void attempt_hold(struct attempt *attempt, const Pb__TaskReport *report);
void attempt_leave_slot(struct attempt *attempt);
/* The verdicts. Each takes a held attempt; attempt_drop also a running one, which it kills. */
void attempt_commit(struct attempt *attempt);
void attempt_charge(struct attempt *attempt);
void attempt_drop(struct attempt *attempt, Pb__AttemptState state, const char *reason);
/* A running attempt has gone through no fault of its own, and has left its slot. */
void attempt_lose(struct attempt *attempt, const char *reason);

static inline bool attempt_is_held(const struct attempt *attempt)
{
    return attempt->state == PB__ATTEMPT_STATE__ATTEMPT_UNCONFIRMED;
}

/* chain.c */
/* For a task that neither runs nor is decided. */
bool chain_wants_run(const struct task *task);
/* Says where a new attempt begins. */
Pb__MapTask *chain_brief(struct attempt *attempt);
/* Call it when one of the task's attempts has ended, or has found its entry. */
void chain_update(struct task *task);

/* slots.c */
void slot_take(struct tracker *tracker, struct attempt *attempt);
void slot_release(struct attempt *attempt);
