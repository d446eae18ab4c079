/* mapper.h - the map side of a task: reader, table, row format, compression. It serves split after
 * split with the same buffers. One thread for each mapper. */
#pragma once

#include "common/records/reader.h"
#include "tasktracker/task/runner.h"

/* The caller sets the first three, zeroes the rest, and frees result.effect and the tally. */
struct map_attempt {
    const Pb__MapTask *task;
    struct task_host *host;
    struct sink *bad; /* takes the lines that stand for skipped records */
    struct split_result result;
    struct tally tally;
};

struct mapper;

/* Borrows job. */
struct mapper *mapper_new(const struct job *job, struct error *err);
/* After bad input, out has taken every row before the fault. */
MUST_CHECK int mapper_run(struct mapper *mapper, struct map_attempt *attempt, struct sink *out,
                          struct error *err);
void mapper_free(struct mapper *mapper); /* accepts NULL */
