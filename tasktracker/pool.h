/* pool.h - a TaskTracker's child processes. A child serves one job, an attempt at a time, and has
 * a process group and scratch directories of its own. */
#pragma once

#include "tasktracker/assignment.h"
#include "tasktracker/run_relay.h"

/* All is borrowed. */
struct pool_options {
    uint32_t slots;
    const char *log_dir;
    struct disks *disks;
    struct run_relay *relay;
    void *owner;
    /* A map has its entry, which pool_heartbeat now tells. */
    void (*entered)(void *owner);
    /* Once for each launch, unless pool_clear comes first. Takes over the message. */
    void (*ended)(void *owner, Pb__HeldAttempt *attempt);
};

struct pool;

struct pool *pool_new(struct event_base *base, const struct pool_options *options);
/* Kills every child, and waits for it. Accepts NULL. */
void pool_free(struct pool *pool);

/* Borrows job until pool_forget_job. */
void pool_launch(struct pool *pool, struct assignment *job, struct attempt_id id,
                 const Pb__Task *task);
/* The attempt ends, as cancelled, once its process is gone. An unknown one is ignored. */
void pool_kill(struct pool *pool, struct attempt_id attempt);
/* Ends the children of a job. */
void pool_forget_job(struct pool *pool, const struct assignment *job);
/* Ends all children, and reports none of their attempts. */
void pool_clear(struct pool *pool);

/* pool_limits.c */

/* Fails the attempts that have been silent for too long, or use too much memory. */
void pool_enforce_limits(struct pool *pool);
/* Ends one attempt, if there is one: a reduce before a map, and then the least advanced. */
void pool_evict(struct pool *pool, const struct error *why);

/* pool_status.c. The caller frees each message with message_free. */

bool pool_is_busy(const struct pool *pool);
Pb__Heartbeat *pool_heartbeat(const struct pool *pool);
Pb__HeldAttempt **pool_running(const struct pool *pool, size_t *count);
/* Sets the attempts of view, which then owns them. */
void pool_describe(const struct pool *pool, Pb__TaskTrackerView *view);
