/* json.h - any protobuf message as JSON. */
#pragma once

#include "common/base/buf.h"

/* Appends an object with the fields' own names. An unset field is left out; a repeated one is
 * always an array. */
void json_add_message(struct buf *out, const void *message);
