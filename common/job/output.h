/* output.h - the commit rule. Attempts write only uniquely named files in a hidden staging
 * directory beside the output; one finaliser then publishes the winners, whole or not at all. */
#pragma once

#include "common/job/job.h"

/* Refuses output that exists (without --overwrite) or overlaps an input, then makes the staging
 * directory and sets plan->staging. Standard output has one only for bad records. */
MUST_CHECK int output_prepare(const struct job *job, Pb__Plan *plan, struct error *err);
/* Removes the staging directory, if there is one, and all in it. */
MUST_CHECK int output_abandon(const Pb__Plan *plan, struct error *err);

/* The staging file of one attempt, whose name is unique within the job. The caller frees it. */
char *output_attempt_path(const Pb__Plan *plan, const char *attempt);

/* A file that is being written. Its sink takes rows that are formatted and compressed already. */
struct output_file;

/* An attempt's staging file, which must not exist. A part of a directory gets the job's header and
 * footer; a piece of a single file gets neither. */
struct output_file *output_open_attempt(const struct job *job, const char *path, struct error *err);
/* The whole of a job's standard output or single file, for a driver that writes confirmed rows in
 * order. Nothing reaches standard output until the first row, or output_finish. */
struct output_file *output_open_whole(const struct job *job, const Pb__Plan *plan,
                                      struct error *err);
struct sink *output_sink(struct output_file *file);
/* Completes the file, makes it durable, and frees it, also on failure. */
MUST_CHECK int output_finish(struct output_file *file, struct error *err);
/* Frees the file and removes what it staged. Accepts NULL. */
void output_discard(struct output_file *file);

/* The winners, in order. */
struct output_manifest {
    char *const *attempts; /* a name for each task; NULL where a task was empty without running */
    size_t count;          /* 0 if the output was written through output_open_whole */
    int64_t rows;          /* what --count writes */
    const struct tally *tally; /* the job's; needed only if it skips bad records */
};

/* Makes the output appear, then removes the staging directory. After a crash at any point, the
 * same call completes it. For standard output it writes only --count's number and bad records. */
MUST_CHECK int output_publish(const struct job *job, const Pb__Plan *plan,
                              const struct output_manifest *manifest, struct error *err);
