/* follow.h - waits for a job on the cluster, and shows how it goes on standard error. */
#pragma once

#include "client/connection.h"
#include "client/progress.h"

/* Returns 0 if the job succeeded, else -1 with the job's error. */
MUST_CHECK int follow_job(struct connection *connection, const char *id, struct progress *progress,
                          struct error *err);
/* Likewise, but Ctrl-C kills the job; a second one ends the process at once. For a first pass,
 * survey takes the counts, and no warning is shown; otherwise it is NULL. */
MUST_CHECK int follow_own_job(struct connection *connection, const char *id,
                              struct progress *progress, struct tally *survey, struct error *err);
/* Call it after follow_own_job: the process then ends by the Ctrl-C that was put off. */
void follow_end_if_interrupted(void);

/* The showing alone, for a driver that has the job's status itself. */
struct follower {
    struct progress *progress;
    struct tally *survey;         /* takes the job's tally in place of a closing report; or NULL */
    struct names failed_attempts; /* those that are reported */
    int map_percent, reduce_percent;
    bool introduced, explained_wait, asked_to_kill;
};

struct follower follower_start(struct progress *progress);
/* Its progress, and the attempts that have failed since the last call. */
void follower_show(struct follower *follower, const Pb__JobStatus *job);
/* A line in the form of Hadoop's job client, which scripts look for. */
void follower_say(const struct follower *follower, const char *format, ...) PRINTF_LIKE(2, 3);
void follower_end(struct follower *follower);

static inline bool job_has_ended(const Pb__JobStatus *job)
{
    return job->state != PB__JOB_STATE__JOB_PREP && job->state != PB__JOB_STATE__JOB_RUNNING;
}
