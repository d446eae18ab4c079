/* local_job.h - runs a job through the real planner, scheduler and task runner in one thread. The
 * attempts that run side by side end in an order that the caller's generator picks. */
#pragma once

#include "common/base/buf.h"
#include "tests/unit/support.h"

struct local_result {
    struct buf rows; /* without a header; empty if the job failed */
    bool failed;
    struct error error;
    int64_t repeated_splits;
};

/* properties are names and values in turn, up to a NULL. The caller frees result.rows. */
struct local_result local_job_run(const char *path, const char *const *properties,
                                  uint64_t split_size, uint32_t slots, struct rng *rng);
