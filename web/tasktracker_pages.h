/* tasktracker_pages.h - a TaskTracker's pages, and what they need to ask of it. */
#pragma once

#include "proto/views.pb-c.h"
#include "web/server.h"

struct tasktracker_source {
    void *owner;
    /* The caller frees the result with message_free. */
    Pb__TaskTrackerView *(*view)(void *owner);
};

/* For web_server_new, with a struct tasktracker_source. */
extern const struct web_route tasktracker_routes[];
