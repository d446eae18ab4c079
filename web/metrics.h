/* metrics.h - /metrics, in Prometheus's text format. Each function answers the request. */
#pragma once

#include "web/request.h"

void metrics_of_jobtracker(struct web_request *request, const Pb__JobTrackerView *view,
                           const Pb__MachinesView *machines, const Pb__JobCounts *ended);
void metrics_of_tasktracker(struct web_request *request, const Pb__TaskTrackerView *view);
