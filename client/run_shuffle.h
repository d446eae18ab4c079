/* run_shuffle.h - the shuffle of `tagmill run`: reduces read the runs where they were written. */
#pragma once

#include "tasktracker/task/runner.h"

/* Space for the runs of a job with reduces: in mapred.local.dir if that is set, else in $TMPDIR.
 * Also lets the process open as many files as its threads may merge. */
struct scratch *local_shuffle_start(const struct job *job, uint32_t threads, struct error *err);
/* Sets all that the shuffle needs of a host whose attempt is named. Does nothing if scratch is
 * NULL. */
void local_shuffle_equip(struct task_host *host, struct scratch *scratch);
