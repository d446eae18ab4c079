#include "common/base/log.h"
#include "jobtracker/state.h"

void peer_free(struct peer *peer)
{
    LIST_REMOVE(peer, link);
    channel_free(peer->channel);
    free(peer->tracker);
    free(peer->assigned);
    free(peer);
}

static int on_received(void *owner, const void *received, struct error *err)
{
    struct peer *peer = owner;
    const Pb__ToJobTracker *message = received;
    jobtracker_now(peer->jt);
    if (peer->tracker || message->body_case == PB__TO_JOB_TRACKER__BODY_JOIN)
        return trackers_handle(peer, message, err);
    return clients_handle(peer, message, err);
}

static void on_closed(void *owner, const struct error *why)
{
    struct peer *peer = owner;
    if (peer->tracker) {
        log_error(why, "lost %s", peer->tracker);
        jobtracker_now(peer->jt);
        members_lose(peer->jt, peer->tracker);
        return;
    }
    if (why->kind != ERR_CANCELLED)
        log_error(why, "dropped the connection from %s", address_text(&peer->address).text);
    peer_free(peer);
}

static const struct channel_handler handler = {
    .incoming = &pb__to_job_tracker__descriptor, .received = on_received, .closed = on_closed};

void peers_accept(void *jobtracker, int fd, const struct address *address)
{
    struct jobtracker *jt = jobtracker;
    struct peer *peer = xmalloc(sizeof *peer);
    *peer = (struct peer){.jt = jt, .address = *address};
    peer->channel = channel_accept(jt->loop.base, jt->tls, fd, &handler, peer);
    LIST_INSERT_HEAD(&jt->peers, peer, link);
}

void peers_flush(struct jobtracker *jt)
{
    for (struct peer *peer = LIST_FIRST(&jt->peers); peer; peer = LIST_NEXT(peer, link))
        channel_flush(peer->channel);
}
