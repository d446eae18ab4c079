/* run_relay.h - asks other TaskTrackers for runs on behalf of this one's children, which never get
 * the key. All children share one connection to each, which is closed when it falls idle. */
#pragma once

#include "common/rpc/channel.h"
#include "proto/rpc.pb-c.h"

struct run_relay;

/* Borrows tls. A tracker that owes a reply for timeout_ms is given up. */
struct run_relay *run_relay_new(struct event_base *base, struct tls *tls, uint64_t timeout_ms);
void run_relay_free(struct run_relay *relay); /* accepts NULL */

/* Sends child one RunReply, if only a failure. Those from one address keep their order. */
void run_relay_fetch(struct run_relay *relay, const Pb__Fetch *fetch, struct channel *child);
/* Call it before freeing child. */
void run_relay_forget(struct run_relay *relay, const struct channel *child);
