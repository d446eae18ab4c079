/* doctype.h - the outline of a DOCTYPE, whose internal subset may hold anything in its quotes,
 * comments and instructions. */
#pragma once

#include "common/base/slice.h"

struct xml_doctype {
    const char *end;                /* NULL if it does not end within the text */
    struct slice system_id, subset; /* may be empty */
};

bool xml_starts_doctype(struct slice text);
/* text starts with a DOCTYPE, or is empty. */
struct xml_doctype xml_doctype_parts(struct slice text);
