#include "tasktracker/run_relay.h"

#include <inttypes.h>
#include <sys/queue.h>

#include "common/rpc/envelopes.h"

struct waiter {
    struct channel *child; /* NULL once it is gone */
    STAILQ_ENTRY(waiter) link;
};

struct holder {
    struct run_relay *relay;
    char *address;
    struct channel *channel;
    struct timer *silence;
    STAILQ_HEAD(, waiter) waiters;
    LIST_ENTRY(holder) link;
};

struct run_relay {
    struct event_base *base;
    struct tls *tls;
    uint64_t timeout_ms;
    LIST_HEAD(, holder) holders;
};

static void answer_next(struct holder *holder, const Pb__RunReply *reply)
{
    struct waiter *waiter = STAILQ_FIRST(&holder->waiters);
    STAILQ_REMOVE_HEAD(&holder->waiters, link);
    if (waiter->child)
        channel_send(waiter->child, reply);
    free(waiter);
}

static void give_up(void *owner, const struct error *why)
{
    struct holder *holder = owner;
    Pb__Failure failure = failure_of_error(why);
    while (!STAILQ_EMPTY(&holder->waiters))
        answer_next(holder, RUN_REPLY(FAILURE, .failure = &failure));
    LIST_REMOVE(holder, link);
    channel_free(holder->channel);
    timer_free(holder->silence);
    free(holder->address);
    free(holder);
}

static void on_silence(void *owner)
{
    struct error why;
    error_set(&why, ERR_SYSTEM, "no answer for %" PRIu64 " ms",
              ((struct holder *)owner)->relay->timeout_ms);
    give_up(owner, &why);
}

static int on_reply(void *owner, const void *reply, struct error *err)
{
    struct holder *holder = owner;
    if (STAILQ_EMPTY(&holder->waiters))
        return error_set(err, ERR_SYSTEM, "it answered what nobody asked");
    answer_next(holder, reply);
    timer_start(holder->silence, holder->relay->timeout_ms);
    return 0;
}

static const struct channel_handler handler = {
    .incoming = &pb__run_reply__descriptor, .received = on_reply, .closed = give_up};

static struct holder *holder_at(struct run_relay *relay, const char *address)
{
    struct holder *holder = LIST_FIRST(&relay->holders);
    while (holder && strcmp(holder->address, address) != 0)
        holder = LIST_NEXT(holder, link);
    if (holder)
        return holder;
    holder = xmalloc(sizeof *holder);
    *holder = (struct holder){.relay = relay, .address = xstrdup(address)};
    holder->silence = timer_new(relay->base, on_silence, holder);
    STAILQ_INIT(&holder->waiters);
    LIST_INSERT_HEAD(&relay->holders, holder, link);
    return holder;
}

static int dial(struct holder *holder, struct error *err)
{
    struct address address;
    if (!address_parse(slice_of(holder->address), &address))
        return error_set(err, ERR_SYSTEM, "that is no address");
    holder->channel =
        channel_connect(holder->relay->base, holder->relay->tls, &address, &handler, holder, err);
    return holder->channel ? 0 : -1;
}

void run_relay_fetch(struct run_relay *relay, const Pb__Fetch *fetch, struct channel *child)
{
    struct holder *holder = holder_at(relay, fetch->address);
    if (STAILQ_EMPTY(&holder->waiters))
        timer_start(holder->silence, relay->timeout_ms);
    struct waiter *waiter = xmalloc(sizeof *waiter);
    waiter->child = child;
    STAILQ_INSERT_TAIL(&holder->waiters, waiter, link);
    struct error why;
    if (holder->channel || dial(holder, &why) == 0)
        channel_send(holder->channel, fetch->request);
    else
        give_up(holder, &why);
}

void run_relay_forget(struct run_relay *relay, const struct channel *child)
{
    struct holder *holder;
    struct waiter *waiter;
    LIST_FOREACH (holder, &relay->holders, link)
        STAILQ_FOREACH (waiter, &holder->waiters, link)
            if (waiter->child == child)
                waiter->child = NULL;
}

struct run_relay *run_relay_new(struct event_base *base, struct tls *tls, uint64_t timeout_ms)
{
    struct run_relay *relay = xmalloc(sizeof *relay);
    *relay = (struct run_relay){.base = base, .tls = tls, .timeout_ms = timeout_ms};
    return relay;
}

void run_relay_free(struct run_relay *relay)
{
    if (!relay)
        return;
    struct error why;
    error_set(&why, ERR_CANCELLED, "the TaskTracker is stopping");
    for (struct holder *each = LIST_FIRST(&relay->holders), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        give_up(each, &why);
    }
    free(relay);
}
