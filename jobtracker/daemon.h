/* daemon.h - the JobTracker: a shell of sockets and storage around the scheduler. */
#pragma once

#include "common/conf/conf.h"

/* Serves until SIGTERM or SIGINT, or until its store fails. */
MUST_CHECK int jobtracker_run(const struct conf *conf, struct error *err);
