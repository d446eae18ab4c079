/* state.h - what the parts of the simulation share:
 *
 *   world.c       the jobs, and the steps of time
 *   jobtracker.c  a driver of the scheduler, with a store that outlives it
 *   trackers.c    trackers, their attempts and the network
 *   promises.c    what must hold, whatever happens */
#pragma once

#include "common/base/message.h"
#include "tests/sim/world.h"

enum { MAX_JOBS = 3, MAX_TRACKERS = 8, STEP_MS = 100, EXPIRY_STEPS = 20 };

struct sim_attempt {
    struct attempt_id id;
    struct sim_tracker *tracker;
    Pb__Task *task;
    struct reading reading;
    uint64_t due;       /* the step at which it ends */
    uint32_t scheduler; /* the one that launched it */
    bool is_twin, is_adopted;
    bool booked;         /* the scheduler counts it in a slot */
    bool discarded;      /* as the store remembers */
    bool running;        /* on its tracker */
    bool unacknowledged; /* its tracker offers it whenever it connects */
    bool has_output;
};

struct sim_task {
    struct sim_attempt *winner; /* the stored commit */
    uint64_t digest;            /* of a calm run */
    uint32_t booked;
    uint32_t crashes, losses, blames; /* what may excuse its failure */
};

struct sim_job {
    struct corpus corpus;
    struct truth truth;
    struct sched_job_spec spec;
    struct sim_task *tasks;                     /* the maps, then the reduces */
    size_t stage_starts[MAX_REDUCE_STAGES + 2]; /* in tasks; the last is their count */
    double progress;
    bool killed, publishing, ended;
};

struct sim_tracker {
    char name[2];
    bool up, stays_down, frozen, connected;
    bool is_new; /* a process that has yet to connect */
    Pb__TrackerState state;
    /* In the JobTracker's books: */
    bool joined, awaited;
    uint32_t booked[2]; /* maps, reduces */
    uint64_t last_heard;
};

enum message_kind { MESSAGE_PROGRESS, MESSAGE_END, MESSAGE_KILL };

struct message {
    enum message_kind kind;
    struct sim_attempt *attempt;
};

struct attempt_list {
    struct sim_attempt **items;
    size_t count, capacity;
};

struct world {
    const struct world_shape *shape;
    struct rng rng;
    uint64_t now; /* in steps */
    struct sched *sched;
    uint32_t schedulers;
    struct sim_job jobs[MAX_JOBS];
    uint32_t jobs_ended;
    struct sim_tracker trackers[MAX_TRACKERS];
    struct names attempt_names;
    struct attempt_list attempts; /* beside their names */
    struct attempt_list running;
    struct attempt_list heard; /* their ends are acknowledged once this turn is stored */
    struct message *network;
    size_t in_flight, network_capacity;
    struct world_result result;
};

static inline bool mishap(struct world *w, unsigned per_thousand)
{
    return w->now < w->shape->stormy_steps && rng_below(&w->rng, 1000) < per_thousand;
}

static inline void list_add(struct attempt_list *list, struct sim_attempt *attempt)
{
    ARRAY_RESERVE(list->items, list->capacity, list->count + 1);
    list->items[list->count++] = attempt;
}

static inline struct sim_job *sim_job_of(struct world *w, struct job_id id)
{
    return &w->jobs[id.serial - 1];
}

static inline struct sim_task *sim_task_of(struct world *w, struct task_id id)
{
    struct sim_job *job = sim_job_of(w, id.job);
    return &job->tasks[(id.kind == TASK_MAP ? 0 : job->stage_starts[1]) + id.index];
}

static inline struct sim_attempt *sim_attempt_named(const struct world *w, const char *name)
{
    size_t place = names_find(&w->attempt_names, slice_of(name));
    return place == NAMES_ABSENT ? NULL : w->attempts.items[place];
}

/* A reduce's rows are a digest of its partition and, in order, its inputs. */
static inline uint64_t sim_mix(uint64_t digest, uint64_t input)
{
    return input ? digest * 1000003 + input : digest;
}

/* jobtracker.c */
void sim_restart(struct world *w);
/* Carries out the scheduler's actions and launches. */
void sim_obey(struct world *w);
void sim_hear(struct world *w, struct message message);
void sim_hear_heartbeat(struct world *w, struct sim_tracker *tracker);
void sim_accept(struct world *w, struct sim_tracker *tracker);
void sim_notice_hangup(struct world *w, struct sim_tracker *tracker);
void sim_interfere(struct world *w);

/* trackers.c */
void sim_post(struct world *w, enum message_kind kind, struct sim_attempt *attempt);
void sim_start(struct world *w, struct sim_attempt *attempt);
void sim_fail(struct sim_attempt *attempt, enum error_kind kind);
void sim_step_trackers(struct world *w);

/* promises.c */
bool require(struct world *w, bool holds, const char *promise);
void check_launch(struct world *w, const struct sim_attempt *attempt);
void check_commit(struct world *w, const struct sim_attempt *attempt);
void check_manifest(struct world *w, const struct sim_job *job);
void check_end(struct world *w, const struct sim_job *job);
void check_status(struct world *w, struct sim_job *job);
