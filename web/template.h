/* template.h - fills HTML templates from protobuf messages. There is no way to insert markup:
 * every value is escaped, for text and for quoted attributes alike.
 *
 *   {{job.name}}              a field, looked up from the innermost section outwards, and last in
 *                             the frame; nothing if it is unset
 *   {{size|bytes}}            through a filter of filters.c
 *   {{done|share:total}}      through one that takes a second field
 *   {{jobs|count}}            how many values it has
 *   {{#jobs}}...{{/}}         once for each value, inside which {{.}} is that value
 *   {{?jobs}}...{{/}}         once, if there is a value that is not false, 0 or empty
 *   {{?state=FAILED}}...{{/}} once, if that is the value
 *   {{^jobs}}...{{/}}         once, where ? would not
 *   {{else}}                  in any section: what follows is for when it shows nothing
 *   {{>name}}                 web/templates/name.html
 *
 * Templates are part of the program, so a mistake in one, such as an unknown field, fails an
 * assertion. */
#pragma once

#include "common/base/buf.h"

void template_fill(struct buf *out, struct slice template, const void *message, const void *frame);
/* The content of web/templates/NAME.html, without its last line feed. */
struct slice template_named(struct slice name);
