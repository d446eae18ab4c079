/* html.h - HTML as libxml2's forgiving parser reads it, written again as one XML element. */
#pragma once

#include "common/base/buf.h"
#include "common/base/error.h"

/* html is UTF-8 without NUL. Replaces the content of out. A page gets the html, head and body that
 * it implies; a fragment that starts with any other tag has that element as its root. */
MUST_CHECK int html_to_xml(struct slice html, struct buf *out, struct error *err);
