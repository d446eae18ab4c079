/* errands.h - work that mostly waits for a remote store, done on a shared pool of threads. Each
 * thread keeps its connections. The threads are started as needed, and take no signals. */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>

#include "common/base/error.h"

/* An implementation has this as its first member, and sets `run`. */
struct errand {
    void (*run)(struct errand *errand);
    enum { ERRAND_DONE, ERRAND_QUEUED, ERRAND_RUNNING } state;
    TAILQ_ENTRY(errand) link;
};

void errand_start(struct errand *errand);
/* Runs it here if no thread has taken it, so an errand may wait for others. Any thread may. */
void errand_wait(struct errand *errand);
bool errand_is_done(struct errand *errand);
/* True once the process is ending: errands should give up. */
bool errands_are_cancelled(void);

/* Calls `each` for every index below count until one call fails: several at once if `overlaps`, and
 * otherwise in order. */
MUST_CHECK int errands_each(size_t count, bool overlaps,
                            int (*each)(void *context, size_t index, struct error *err),
                            void *context, struct error *err);
