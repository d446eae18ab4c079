/* world.h - the real scheduler among simulated trackers, on a simulated clock and network. */
#pragma once

#include "tests/sim/corpus.h"

struct world_shape {
    struct corpus_shape corpus; /* of each job */
    uint32_t reduce_stages, reduces[MAX_REDUCE_STAGES];
    uint32_t jobs, trackers, slots, window, max_attempts;
    bool drops_history, speculates, has_blocks;
    /* For this many steps attempts crash, runs rot, messages are lost and doubled, trackers die,
     * freeze, drain and return, users interfere, and the JobTracker restarts. Messages come late
     * and in any order throughout. */
    uint32_t stormy_steps;
};

/* What happened, so that a test can tell that its histories are worth the name. */
enum happening {
    JOB_SUCCEEDED,
    JOB_GAVE_UP,
    RESTARTED,
    TRACKER_EXPIRED,
    ATTEMPT_ADOPTED,
    ADOPTED_WON,
    TWIN_WON,
    RUN_BLAMED,
    RUN_REMADE,
    REDUCE_REMADE,
    SPLIT_REPEATED,
    HAPPENINGS,
};

struct world_result {
    const char *violation; /* the first promise that was broken, or NULL */
    uint64_t input_bytes, scanned_bytes;
    uint64_t happened[HAPPENINGS];
};

struct world_shape world_random_shape(uint64_t seed, uint32_t stormy_steps);
/* Runs the jobs to their end, and holds each against a sequential read of its input. */
struct world_result world_run(const struct world_shape *shape, uint64_t seed);
