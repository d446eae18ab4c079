#include "jobtracker/views_pages.h"

enum { PATIENCE_MS = 5000 };

struct log_wait {
    uint64_t serial;
    struct timer *timeout;
    log_callback *done;
    void *asker;
    LIST_ENTRY(log_wait) link;
};

static void conclude(struct log_wait *wait, const Pb__LogReply *reply)
{
    LIST_REMOVE(wait, link);
    wait->done(wait->asker, reply);
    timer_free(wait->timeout);
    free(wait);
}

static void give_up(void *wait)
{
    conclude(wait, NULL);
}

/* A tracker that has restarted on another port has a new name, but the logs of its host. */
static struct peer *keeper_of_logs(struct jobtracker *jt, const char *tracker)
{
    struct slice host = {tracker, strcspn(tracker, ":")};
    struct peer *keeper = trackers_find(jt, tracker);
    for (struct peer *peer = LIST_FIRST(&jt->peers); peer && !keeper; peer = LIST_NEXT(peer, link))
        if (peer->tracker &&
            slice_equal(host, (struct slice){peer->tracker, strcspn(peer->tracker, ":")}))
            keeper = peer;
    return keeper;
}

bool views_read_log(void *jobtracker, const char *tracker, Pb__LogRequest *question,
                    log_callback *done, void *asker)
{
    struct jobtracker *jt = jobtracker;
    struct peer *peer = keeper_of_logs(jt, tracker);
    if (!peer)
        return false;
    struct log_wait *wait = xmalloc(sizeof *wait);
    *wait = (struct log_wait){.serial = ++jt->log_serial,
                              .timeout = timer_new(jt->loop.base, give_up, wait),
                              .done = done,
                              .asker = asker};
    LIST_INSERT_HEAD(&jt->log_waits, wait, link);
    timer_start(wait->timeout, PATIENCE_MS);
    question->serial = wait->serial;
    channel_hold(peer->channel, TO_TRACKER(READ_LOG, .read_log = question));
    return true;
}

void views_take_log(struct jobtracker *jt, const Pb__LogReply *reply)
{
    struct log_wait *wait = LIST_FIRST(&jt->log_waits);
    while (wait && wait->serial != reply->serial)
        wait = LIST_NEXT(wait, link);
    if (wait)
        conclude(wait, reply);
}

void views_give_up_logs(struct jobtracker *jt)
{
    for (struct log_wait *wait = LIST_FIRST(&jt->log_waits), *next; wait; wait = next) {
        next = LIST_NEXT(wait, link);
        give_up(wait);
    }
}
