/* daemon.h - the TaskTracker: runs in child processes the attempts that the JobTracker sends. */
#pragma once

#include "common/conf/conf.h"

/* Serves until SIGTERM or SIGINT. Waits for a JobTracker that is not there yet, or has gone. */
MUST_CHECK int tasktracker_run(const struct conf *conf, struct error *err);
