/* views.h - what a TaskTracker remembers for its pages. Zeroed, it is ready. */
#pragma once

#include "proto/rpc.pb-c.h"

enum { RECENT_ENDS = 50 };

struct recent_ends {
    Pb__AttemptStatus *ring[RECENT_ENDS];
    uint64_t done, failed, killed;
};

struct tasktracker;

/* Remembers the end of an attempt, and adds the tail of its standard error to its failure. */
void views_note_end(struct tasktracker *tt, Pb__HeldAttempt *ended);
/* The caller frees the result with message_free. */
Pb__TaskTrackerView *views_tracker(const struct tasktracker *tt);
void views_forget_ends(struct recent_ends *ends);
