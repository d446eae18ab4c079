/* world.h - the real scheduler among simulated trackers, on a simulated clock and network. */
#pragma once

#include "tests/sim/corpus.h"

struct world_shape {
    struct corpus_shape corpus; /* of each job */
    uint32_t jobs, trackers, slots, window;
    bool drops_history;
    /* For this many steps attempts crash, trackers die, freeze and return, messages are doubled
     * and the JobTracker restarts. Messages come in any order throughout. */
    uint32_t stormy_steps;
    /* What the scheduler folds contexts with; NULL for corpus_fold. */
    enum context_verdict (*fold)(struct slice before, struct slice effect, struct buf *after);
};

struct world_result {
    const char *violation; /* the first promise that was broken, or NULL */
    uint64_t input_bytes, scanned_bytes;
};

/* Runs the jobs to their end, and holds each against a sequential read of its input. */
struct world_result world_run(const struct world_shape *shape, uint64_t seed);
