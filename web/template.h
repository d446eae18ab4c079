/* template.h - fills HTML templates from protobuf messages. There is no way to insert markup:
 * every value is escaped, for text and for quoted attributes alike.
 *
 *   {{job.name}}           a field, looked up from the innermost section outwards; nothing if unset
 *   {{size|bytes}}         a number through a filter: bytes, percent, time or thousands
 *   {{#jobs}}...{{/jobs}}  once for each value, inside which {{.}} is that value
 *   {{?jobs}}...{{/jobs}}  once, if there is a value that is not false, 0 or empty
 *   {{^jobs}}...{{/jobs}}  once, if there is none
 *   {{>name}}              web/templates/name.html
 *
 * A section cannot hold another of the same name. Templates are part of the program, so a mistake
 * in one, such as an unknown field, fails an assertion. */
#pragma once

#include "common/base/buf.h"

void template_fill(struct buf *out, struct slice template, const void *message);
/* The content of web/templates/NAME.html. */
struct slice template_named(struct slice name);
