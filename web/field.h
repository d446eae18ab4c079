/* field.h - the fields of any protobuf message, by way of its descriptor. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "common/base/buf.h"

struct field {
    const ProtobufCMessage *message;
    const ProtobufCFieldDescriptor *descriptor;
};

enum field_kind { FIELD_NUMBER, FIELD_BOOL, FIELD_TEXT, FIELD_MESSAGE };

struct field_value {
    enum field_kind kind;
    double number;                   /* of a number or a bool */
    const ProtobufCMessage *message; /* of a message */
};

/* How many values it has: 0 or 1, unless it is repeated. */
size_t field_count(struct field field);
/* Unless it is a message, also appends the value to text: valid UTF-8, a number in full, an enum by
 * its name without the first word (JOB_RUNNING is RUNNING). */
struct field_value field_read(struct field field, size_t index, struct buf *text);
