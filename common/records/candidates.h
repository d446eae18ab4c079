/* candidates.h - which elements of an outline may be its records. */
#pragma once

#include "common/records/outline.h"

struct candidate {
    char *tag;           /* for -t */
    uint32_t path;       /* in the outline; the heaviest, if several have this tag */
    double count, bytes; /* as in the outline */
    double weight;
    /* True of the first, and of any that has nearly as good a claim; if there is one, the file
     * mixes kinds of records, and then it is true of all siblings of the first. */
    bool competes;
};

struct candidates {
    struct candidate *items; /* the likeliest first; none only if the outline is empty */
    size_t count, capacity;
};

struct candidates candidates_of(const struct outline *outline);
void candidates_free(struct candidates *candidates);
