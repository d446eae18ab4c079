/* jobtracker_pages.h - the JobTracker's pages, and what they need to ask of it. */
#pragma once

#include "common/job/ids.h"
#include "proto/views.pb-c.h"
#include "web/server.h"

/* The caller of each frees the result with message_free. */
struct jobtracker_source {
    void *owner;
    Pb__JobTrackerView *(*overview)(void *owner, uint32_t finished_limit);
    /* NULL if there is no such job. */
    Pb__JobView *(*job)(void *owner, struct job_id id, uint32_t attempt_limit);
};

/* For web_server_new, with a struct jobtracker_source. */
extern const struct web_route jobtracker_routes[];

struct web_url jobtracker_job_url(const struct address *address, struct job_id id);
