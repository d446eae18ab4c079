/* parts.h - builds a page's message in an arena. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "common/base/arena.h"

/* An initialised message: PART(arena, counter) is a Pb__Counter. */
#define PART(arena, name) part_new(arena, &pb__##name##__descriptor)

NEVER_NULL void *part_new(struct arena *arena, const ProtobufCMessageDescriptor *type);
/* Room for a repeated field of messages. */
NEVER_NULL void *part_list(struct arena *arena, size_t count);
NEVER_NULL char *part_text(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
/* Moves a message from the heap, where message_free would end it, into the arena. Accepts NULL. */
void *part_adopt(struct arena *arena, void *message);
/* NULL if bytes are not such a message. */
void *part_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, struct slice bytes);
