/* listener.h - accepts TCP connections in a libevent loop. */
#pragma once

#include "common/rpc/address.h"
#include "common/rpc/loop.h"

/* Takes over fd, which does not block and is closed on exec. */
typedef void listener_accepted(void *owner, int fd, const struct address *peer);

struct listener;

/* Fills in the port of address if it was 0. */
struct listener *listener_new(struct event_base *base, struct address *address,
                              listener_accepted *accepted, void *owner, struct error *err);
void listener_free(struct listener *listener); /* accepts NULL */
