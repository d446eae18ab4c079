#include "tasktracker/pool_model.h"

bool pool_is_busy(const struct pool *pool)
{
    FOR_EACH_CHILD (pool)
        if (child->attempt.held)
            return true;
    return false;
}

Pb__Heartbeat *pool_heartbeat(const struct pool *pool)
{
    Pb__Heartbeat *heartbeat = xmalloc(sizeof *heartbeat);
    pb__heartbeat__init(heartbeat);
    size_t capacity = 0;
    FOR_EACH_CHILD (pool) {
        const struct attempt *attempt = &child->attempt;
        if (!attempt->held || (attempt->id.task.kind == TASK_MAP && !attempt->entry))
            continue;
        Pb__Progress progress = PB__PROGRESS__INIT;
        progress.attempt = attempt->held->attempt;
        progress.entry = attempt->entry;
        progress.consumed = attempt->consumed;
        progress.tally = attempt->tally;
        progress.status = attempt->status;
        ARRAY_RESERVE(heartbeat->attempts, capacity, heartbeat->n_attempts + 1);
        heartbeat->attempts[heartbeat->n_attempts++] = message_copy(&progress);
    }
    return heartbeat;
}

Pb__HeldAttempt **pool_running(const struct pool *pool, size_t *count)
{
    Pb__HeldAttempt **running = NULL;
    size_t capacity = 0;
    *count = 0;
    FOR_EACH_CHILD (pool) {
        if (!child->attempt.held)
            continue;
        ARRAY_RESERVE(running, capacity, *count + 1);
        running[(*count)++] = message_copy(child->attempt.held);
    }
    return running;
}

void pool_describe(const struct pool *pool, Pb__TaskTrackerView *view)
{
    size_t capacity = 0;
    FOR_EACH_CHILD (pool) {
        const struct attempt *attempt = &child->attempt;
        if (!attempt->held)
            continue;
        Pb__RunningAttempt running = PB__RUNNING_ATTEMPT__INIT;
        running.id = attempt->held->attempt;
        running.pid = (uint32_t)child->pid;
        running.start_time = attempt->held->start_time;
        running.bytes_done = attempt->consumed;
        running.bytes_total = attempt->size;
        ARRAY_RESERVE(view->attempts, capacity, view->n_attempts + 1);
        view->attempts[view->n_attempts++] = message_copy(&running);
    }
}
