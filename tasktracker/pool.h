/* pool.h - a TaskTracker's child processes. A child serves one job, an attempt at a time, and has
 * a process group and a directory of its own. */
#pragma once

#include "common/job/ids.h"
#include "common/rpc/loop.h"
#include "proto/rpc.pb-c.h"

struct pool_options {
    uint32_t slots;
    const char *scratch_dir, *log_dir; /* absolute; borrowed */
    void *owner;
    /* An attempt has its entry, which pool_heartbeat now tells. */
    void (*entered)(void *owner);
    /* Once for each launch, unless pool_clear comes first. */
    void (*ended)(void *owner, struct attempt_id attempt, Pb__TaskReport *report);
};

struct pool;

struct pool *pool_new(struct event_base *base, const struct pool_options *options);
/* Kills every child, and waits for it. Accepts NULL. */
void pool_free(struct pool *pool);

void pool_launch(struct pool *pool, struct attempt_id attempt, Pb__Plan *plan, Pb__Task *task);
/* The attempt ends, as cancelled, once its process is gone. An unknown one is ignored. */
void pool_kill(struct pool *pool, struct attempt_id attempt);
/* Ends the children of a job. */
void pool_forget_job(struct pool *pool, struct job_id job);
/* Ends all children, and reports none of their attempts. */
void pool_clear(struct pool *pool);

/* The caller frees the result with message_free. */
Pb__Heartbeat *pool_heartbeat(const struct pool *pool);
/* Sets the attempts of view, which then owns them. */
void pool_describe(const struct pool *pool, Pb__TaskTrackerView *view);
