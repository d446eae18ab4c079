/* uplink.h - a TaskTracker's one connection to the JobTracker. It carries out the orders that come,
 * and reconnects, ever more slowly, when the connection fails. Attempts do not outlive it. */
#pragma once

#include "common/rpc/address.h"
#include "tasktracker/pool.h"

struct uplink_options {
    struct address jobtracker;
    const char *name, *secret_path; /* borrowed */
    struct pool_options pool;       /* without its owner and callbacks */
};

struct uplink;

/* Fails if the key is unfit. One that is missing is waited for. */
struct uplink *uplink_new(struct event_base *base, const struct uplink_options *options,
                          struct error *err);
void uplink_free(struct uplink *uplink); /* accepts NULL */
/* The caller frees the result with message_free. */
Pb__TaskTrackerView *uplink_view(const struct uplink *uplink);
