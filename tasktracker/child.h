/* child.h - the process in which a TaskTracker runs the attempts of one job, one at a time.
 * `tagmill run` uses it too, for code that may crash. */
#pragma once

#include "common/base/message.h"

/* The hidden subcommand that calls child_run. */
#define CHILD_COMMAND "task-child"

/* Its socket to the tracker, for ToChild and FromChild. */
enum { CHILD_SOCKET = 3 };

/* Serves until the tracker hangs up. */
MUST_CHECK int child_run(struct error *err);

/* The report of an attempt that could not give one itself. Free it with message_free. */
Pb__TaskReport *child_failure_report(const struct error *why);
