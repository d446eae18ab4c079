/* print.h - jobs on standard output, in the forms of `hadoop job`. */
#pragma once

#include <stdbool.h>

#include "proto/rpc.pb-c.h"

void job_print_status(const Pb__JobView *view);
/* `all` picks the heading of "-list all". */
void job_print_list(const Pb__JobTrackerView *view, bool all);
/* Lists the attempts that failed or were killed, or with `all` every one. */
void job_print_history(const Pb__JobView *view, const Pb__AttemptList *ended, bool all);
void job_print_events(const Pb__JobStatus *job, const Pb__AttemptList *ended, uint32_t from);
