/* header.h - the children of a file's root that $root shows: those that end before the first
 * record and within the first MiB. It is gathered by a walk from the file's start, and so is the
 * same for every split. Zeroed, it is empty and closed. Private to common/records. */
#pragma once

#include <stdint.h>

#include "common/base/buf.h"

enum { HEAD_SIZE = 1024 * 1024 };

struct ancestors;
struct walk;
struct xml_token;

struct header {
    bool is_open;         /* the walk is to add what it passes */
    uint64_t passed;      /* the count of the window up to which it has */
    uint64_t root_offset; /* of the element that it belongs to */
    struct buf text;      /* in UTF-8 */
    size_t whole_len;     /* of the children that have ended */
    struct buf converted;
};

/* Opens the walk's header anew if it is wanted and the walk starts its file. Otherwise it is
 * closed, and keeps what it holds. */
void header_start(struct walk *walk, bool is_wanted);
/* These two need it open, and close it at HEAD_SIZE. The text runs from walk->at to `end`; the
 * ancestors are those behind the token. */
void header_pass_text(struct walk *walk, const char *end);
void header_pass_token(struct walk *walk, const struct ancestors *ancestors,
                       const struct xml_token *token);
void header_free(struct header *header);

/* What it holds for the root that starts at root_offset. */
static inline struct slice header_of(const struct header *header, uint64_t root_offset)
{
    bool has_any = header->whole_len && header->root_offset == root_offset;
    return has_any ? (struct slice){header->text.data, header->whole_len} : SLICE("");
}
