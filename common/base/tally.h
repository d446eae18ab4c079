/* tally.h - named sums: a job's counters, and the facts from which its warnings are worded.
 * Each task keeps one; the job's is the sum of those of its confirmed tasks. Zeroed, it is ready.
 * Adding costs a hash lookup, so hot loops count in a variable and add once. */
#pragma once

#include "common/base/names.h"
#include "proto/task.pb-c.h"

struct tally_entry {
    const char *group, *name; /* a group that starts with "." is internal, not a counter */
    int64_t value;
    const char *example; /* the first one given, or NULL */
};

struct tally {
    struct tally_entry *entries; /* in order of first appearance */
    size_t count, capacity;
    struct names keys;
};

/* Copies the strings. example may be NULL. */
void tally_note(struct tally *tally, const char *group, const char *name, int64_t amount,
                const char *example);
void tally_add(struct tally *tally, const char *group, const char *name, int64_t amount);
/* NULL, or 0, if there is no such entry. */
const struct tally_entry *tally_find(const struct tally *tally, const char *group,
                                     const char *name);
int64_t tally_get(const struct tally *tally, const char *group, const char *name);
/* Accepts NULL. */
void tally_add_message(struct tally *tally, const Pb__Tally *message);
/* The caller frees the result with message_free. */
Pb__Tally *tally_to_message(const struct tally *tally);
/* Leaves tally empty and ready. */
void tally_free(struct tally *tally);
