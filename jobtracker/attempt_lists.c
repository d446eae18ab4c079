#include "jobtracker/state.h"
#include "web/server.h"

struct list {
    const struct jobtracker *jt;
    Pb__AttemptList *message;
    size_t capacity;
};

static struct list list_new(const struct jobtracker *jt)
{
    struct list list = {.jt = jt, .message = xmalloc(sizeof *list.message)};
    pb__attempt_list__init(list.message);
    return list;
}

/* Takes over status. */
static void list_add(struct list *list, Pb__AttemptStatus *status)
{
    Pb__AttemptEvent *event = xmalloc(sizeof *event);
    pb__attempt_event__init(event);
    event->status = status;
    event->log_url = xasprintf("%s?plaintext=true&attemptid=%s",
                               web_url(&list->jt->http_address, "tasklog").text, status->id);
    ARRAY_RESERVE(list->message->attempts, list->capacity, list->message->n_attempts + 1);
    list->message->attempts[list->message->n_attempts++] = event;
}

Pb__AttemptList *attempts_ended(struct jobtracker *jt, struct job_id id, uint32_t from,
                                uint32_t count)
{
    struct list list = list_new(jt);
    size_t found;
    Pb__AttemptStatus **attempts = store_attempt_range(jt->store, id, from, count, &found);
    for (size_t i = 0; i < found; i++)
        list_add(&list, attempts[i]);
    free(attempts);
    return list.message;
}

static void add_running(struct list *list, struct task_id id)
{
    for (Pb__TaskStatus *task; (task = sched_task_status(list->jt->sched, id)); id.index++) {
        for (size_t i = 0; i < task->n_attempts; i++)
            if (task->attempts[i]->state == PB__ATTEMPT_STATE__ATTEMPT_RUNNING)
                list_add(list, message_copy(task->attempts[i]));
        message_free(task);
    }
}

Pb__AttemptList *attempts_running(struct jobtracker *jt, struct job_id id)
{
    struct list list = list_new(jt);
    add_running(&list, (struct task_id){id, TASK_MAP, 0});
    add_running(&list, (struct task_id){id, TASK_REDUCE, 0});
    return list.message;
}
