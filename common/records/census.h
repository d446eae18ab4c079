/* census.h - counts the elements outside records, so that a job can say what it left out, or what
 * is there if it found no record. A split does not know its ancestors for sure, so it notes paths
 * from its entry, for census_complete. */
#pragma once

#include "common/base/error.h"
#include "common/base/path_tree.h"
#include "common/base/tally.h"
#include "common/base/warnings.h"

enum { CENSUS_MAX_PATHS = 1024 };

struct census {
    /* A child of the root is named by how many of the entry's ancestors have closed. A text node
     * stands for the records in its parent. */
    struct path_tree paths;
    int64_t counts[CENSUS_MAX_PATHS];
    uint32_t open, before; /* the innermost open element, and its latest child */
    size_t uncounted;      /* open elements below `open`, for which there was no room */
    size_t closed;
    bool knows_of_record; /* in `open` */
};

void census_start(struct census *census);
/* An element that -t +name has selected is not counted. An empty one is closed at once. */
void census_open(struct census *census, struct slice name, bool is_selected);
void census_close(struct census *census);
void census_note_record(struct census *census);
/* Adds the counts to a split's tally, and forgets them. */
void census_take(struct census *census, struct tally *tally);

/* Makes the paths in a split's tally whole, given the true context at its entry. The tally is NULL,
 * or part of a copied or unpacked message. A second call changes nothing. */
void census_complete(Pb__Tally *tally, struct slice context);

/* Words the error of a job whose `tags` matched nothing. */
void census_explain(const struct tally *tally, const char *tags, struct error *err);
/* Warns of the elements that stand beside records and hold none. A header is one that stands once
 * in its parent, before the records. */
void census_warn(const struct tally *tally, bool spares_headers, struct warnings *warnings);
