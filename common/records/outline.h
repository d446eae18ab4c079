/* outline.h - the tree of elements in some XML text, with how much of the text each takes up.
 * It is forgiving: faults are for the job to report. */
#pragma once

#include "common/base/path_tree.h"
#include "common/records/charset.h"

struct outlined {
    double count, bytes; /* estimates, where a probe stands for more than itself */
    bool repeats;        /* in its parent; at the top, anywhere */
    bool has_attributes;
    uint64_t last_parent;
};

struct outline {
    struct path_tree paths; /* of elements alone */
    struct outlined *of;    /* for each path */
    size_t capacity;
    uint64_t visits;
};

void outline_init(struct outline *outline);
void outline_free(struct outline *outline);
/* Finds or adds a path. Pointers into the outline may move. */
uint32_t outline_child(struct outline *outline, uint32_t parent, struct slice name);
/* Adds the elements of *text, which XML_PADDING zeros follow. It stops behind an end tag that
 * closes none of them, leaves the rest in *text, and returns that tag's name; else nothing. */
struct slice outline_add(struct outline *outline, struct slice *text,
                         const struct charset *charset);
