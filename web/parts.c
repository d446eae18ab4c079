#include "web/parts.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/base/message.h"

void *part_new(struct arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_alloc(arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

void *part_list(struct arena *arena, size_t count)
{
    return arena_alloc(arena, (count + 1) * sizeof(void *));
}

char *part_text(struct arena *arena, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    if (vasprintf(&text, format, args) < 0)
        must_alloc(NULL);
    va_end(args);
    struct slice copy = arena_copy(arena, slice_of(text));
    free(text);
    return (char *)copy.data;
}

static void *allocate(void *arena, size_t size)
{
    return arena_alloc(arena, size);
}

static void keep(void *arena, void *memory)
{
    (void)arena, (void)memory;
}

void *part_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, struct slice bytes)
{
    return protobuf_c_message_unpack(type, &(ProtobufCAllocator){allocate, keep, arena}, bytes.len,
                                     (const uint8_t *)bytes.data);
}

void *part_adopt(struct arena *arena, void *message)
{
    if (!message)
        return NULL;
    struct buf packed = {0};
    message_pack(message, &packed);
    void *part = part_unpack(arena, ((ProtobufCMessage *)message)->descriptor, buf_slice(&packed));
    buf_free(&packed);
    message_free(message);
    return must_alloc(part);
}
