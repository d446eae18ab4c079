#include <inttypes.h>

#include "common/base/clock.h"
#include "tasktracker/pool_model.h"
#include "tasktracker/process.h"

static bool is_reduce(const struct child *child)
{
    return child->attempt.id.task.kind == TASK_REDUCE;
}

static int64_t memory_limit_mb(const struct child *child)
{
    const struct task_limits *limits = &child->job->limits;
    return is_reduce(child) ? limits->reduce_memory_mb : limits->map_memory_mb;
}

static void add_memory(void *pool, pid_t group, uint64_t bytes)
{
    FOR_EACH_CHILD ((struct pool *)pool)
        if (child->pid == group)
            child->memory += bytes;
}

static void measure_memory(struct pool *pool)
{
    bool wanted = false;
    FOR_EACH_CHILD (pool) {
        child->memory = 0;
        wanted |= child_is_working(child) && memory_limit_mb(child);
    }
    if (wanted)
        process_visit_memory(add_memory, pool);
}

static int check_memory(const struct child *child, struct error *err)
{
    int64_t limit = memory_limit_mb(child);
    if (!limit || child->memory <= (uint64_t)limit << 20)
        return 0;
    error_set(err, ERR_SYSTEM,
              "the task's processes use %" PRIu64 " MiB of memory, over the limit of %" PRId64,
              child->memory >> 20, limit);
    return error_hint(err, "Raise mapred.job.%s.memory.mb, or lower io.sort.mb.",
                      is_reduce(child) ? "reduce" : "map");
}

static int check_silence(const struct child *child, struct error *err)
{
    uint64_t timeout = (uint64_t)child->job->limits.timeout_ms;
    if (!timeout || clock_steady_ms() - child->attempt.last_sign <= timeout)
        return 0;
    return task_limits_explain_timeout(&child->job->limits, err);
}

void pool_enforce_limits(struct pool *pool)
{
    measure_memory(pool);
    struct error why;
    FOR_EACH_CHILD (pool)
        if (child_is_working(child) &&
            (check_memory(child, &why) < 0 || check_silence(child, &why) < 0))
            child_condemn(child, &why);
}

static double share_done(const struct child *child)
{
    return (double)child->attempt.consumed / (double)MAX(child->attempt.size, 1);
}

static bool goes_before(const struct child *a, const struct child *b)
{
    return is_reduce(a) != is_reduce(b) ? is_reduce(a) : share_done(a) < share_done(b);
}

void pool_evict(struct pool *pool, const struct error *why)
{
    struct child *chosen = NULL;
    FOR_EACH_CHILD (pool)
        if (child_is_working(child) && (!chosen || goes_before(child, chosen)))
            chosen = child;
    if (chosen)
        child_condemn(chosen, why);
}
