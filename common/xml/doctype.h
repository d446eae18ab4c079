/* doctype.h - finds the end of a DOCTYPE, whose internal subset may hold anything in its quotes,
 * comments and instructions. */
#pragma once

#include "common/base/slice.h"

bool xml_starts_doctype(struct slice text);
/* The byte behind the DOCTYPE at the start of text, or NULL if it does not end within text. */
const char *xml_skip_doctype(struct slice text);
