/* A tracker's session lasts until it is lost. Sessions are stored, so that after a restart each
 * tracker is awaited, and what it kept is taken over. */
#include "common/base/log.h"
#include "common/rpc/secret.h"
#include "jobtracker/state.h"

enum { SESSION_BYTES = 16, RETURN_WAIT_MS = 3000 };

struct absentee {
    Pb__Member *member;
    LIST_ENTRY(absentee) link;
};

static void enrol(struct jobtracker *jt, const Pb__Member *member, bool survived)
{
    sched_tracker_join(jt->sched, &(struct sched_tracker_spec){.name = member->name,
                                                               .host = member->host,
                                                               .address = member->shuffle_address,
                                                               .map_slots = member->map_slots,
                                                               .reduce_slots = member->reduce_slots,
                                                               .survived = survived});
}

void members_recover(struct jobtracker *jt)
{
    size_t count;
    Pb__Member **members = store_recover_members(jt->store, &count);
    for (size_t i = 0; i < count; i++) {
        struct absentee *absentee = xmalloc(sizeof *absentee);
        absentee->member = members[i];
        LIST_INSERT_HEAD(&jt->absentees, absentee, link);
        enrol(jt, members[i], false);
        sched_tracker_set_state(jt->sched, members[i]->name, PB__TRACKER_STATE__TRACKER_AWAY);
    }
    free(members);
}

bool members_are_awaited(struct jobtracker *jt)
{
    return !LIST_EMPTY(&jt->absentees) && jobtracker_now(jt) < jt->start_time + RETURN_WAIT_MS;
}

/* NULL unless it was awaited. The caller frees the result with message_free. */
static Pb__Member *stop_awaiting(struct jobtracker *jt, const char *name)
{
    struct absentee *absentee = LIST_FIRST(&jt->absentees);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misses that LIST_REMOVE moves the head */
    while (absentee && strcmp(absentee->member->name, name) != 0)
        absentee = LIST_NEXT(absentee, link);
    if (!absentee)
        return NULL;
    Pb__Member *member = absentee->member;
    LIST_REMOVE(absentee, link);
    free(absentee);
    return member;
}

void members_free(struct jobtracker *jt)
{
    for (struct absentee *each = LIST_FIRST(&jt->absentees), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        message_free(each->member);
        free(each);
    }
}

void members_lose(struct jobtracker *jt, const char *name)
{
    sched_tracker_lost(jt->sched, name);
    store_remove_member(jt->store, name);
    message_free(stop_awaiting(jt, name));
    struct peer *peer = trackers_find(jt, name);
    if (peer)
        peer_free(peer); /* name may have been its */
}

static void welcome(struct peer *peer, const char *name, char *session)
{
    peer->tracker = xstrdup(name);
    peer->jt->is_urgent = true;
    Pb__Welcome message = PB__WELCOME__INIT;
    message.heartbeat_ms = peer->jt->heartbeat_ms;
    message.session = session;
    channel_hold(peer->channel, TO_TRACKER(WELCOME, .welcome = &message));
}

static int begin_session(struct peer *peer, const Pb__Join *join, struct error *err)
{
    char session[2 * SESSION_BYTES + 1];
    if (secret_random_hex(session, SESSION_BYTES, err) < 0)
        return -1;
    Pb__Member member = *join->member;
    member.session = session;
    members_lose(peer->jt, member.name);
    enrol(peer->jt, &member, join->member->session != NULL);
    store_add_member(peer->jt->store, &member);
    welcome(peer, member.name, session);
    log_info("%s has joined, with %u map and %u reduce slots", member.name, member.map_slots,
             member.reduce_slots);
    return 0;
}

/* A stored attempt has been judged: it is committed, or what it wrote is removed. */
static void take_over(struct peer *peer, const Pb__HeldAttempt *held)
{
    struct sched *sched = peer->jt->sched;
    struct attempt_id id;
    if (!attempt_id_parse(held->attempt, &id) ||
        (held->report && store_has_attempt(peer->jt->store, held->attempt)))
        return;
    bool wanted = sched_attempt_adopt(sched, peer->tracker, id, held->task, held->start_time);
    if (wanted && held->report)
        sched_attempt_ended(sched, id, held->report);
    else if (!wanted && !held->report)
        trackers_kill(peer->jt, peer->tracker, id);
}

static void resume_session(struct peer *peer, const Pb__Join *join)
{
    welcome(peer, join->member->name, join->member->session);
    for (size_t i = 0; i < join->n_jobs; i++)
        trackers_recall_job(peer, join->jobs[i]);
    for (size_t i = 0; i < join->n_attempts; i++)
        take_over(peer, join->attempts[i]);
    log_info("%s is back, with %zu attempts", peer->tracker, join->n_attempts);
}

int members_join(struct peer *peer, const Pb__Join *join, struct error *err)
{
    const char *session = join->member->session;
    Pb__Member *awaited = stop_awaiting(peer->jt, join->member->name);
    bool is_back = awaited && awaited->session && session && strcmp(awaited->session, session) == 0;
    message_free(awaited);
    if (!is_back)
        return begin_session(peer, join, err);
    resume_session(peer, join);
    return 0;
}
