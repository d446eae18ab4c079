/* job_print.h - jobs on standard output, in the forms of `hadoop job`. */
#pragma once

#include <stdbool.h>

#include "proto/views.pb-c.h"

void job_print_status(const Pb__JobView *view);
/* `all` picks the heading of "-list all". */
void job_print_list(const Pb__JobTrackerView *view, bool all);
