#include "web/field.h"

#include <assert.h>
#include <inttypes.h>

#include "common/base/message.h"
#include "common/base/utf8.h"

static const void *member(struct field field, unsigned offset)
{
    return (const char *)field.message + offset;
}

size_t field_count(struct field field)
{
    const ProtobufCFieldDescriptor *d = field.descriptor;
    const void *quantifier = member(field, d->quantifier_offset);
    if (d->label == PROTOBUF_C_LABEL_REPEATED)
        return *(const size_t *)quantifier;
    if (d->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        return *(const uint32_t *)quantifier == d->id;
    if (d->type == PROTOBUF_C_TYPE_STRING || d->type == PROTOBUF_C_TYPE_MESSAGE)
        return *(const void *const *)member(field, d->offset) != NULL;
    return d->label != PROTOBUF_C_LABEL_OPTIONAL || *(const protobuf_c_boolean *)quantifier;
}

/* Paths and quoted input need not be UTF-8, but a page must be. */
static struct field_value read_text(struct slice bytes, struct buf *text)
{
    utf8_repair(bytes, text);
    return (struct field_value){.kind = FIELD_TEXT};
}

static struct field_value read_enum(const ProtobufCEnumDescriptor *type, int number,
                                    struct buf *text)
{
    const ProtobufCEnumValue *value = protobuf_c_enum_descriptor_get_value(type, number);
    const char *name = value ? value->name : "UNKNOWN";
    const char *gap = strchr(name, '_');
    return read_text(slice_of(gap ? gap + 1 : name), text);
}

static struct field_value read_signed(int64_t number, struct buf *text)
{
    buf_printf(text, "%" PRId64, number);
    return (struct field_value){.kind = FIELD_NUMBER, .number = (double)number};
}

static struct field_value read_unsigned(uint64_t number, struct buf *text)
{
    buf_printf(text, "%" PRIu64, number);
    return (struct field_value){.kind = FIELD_NUMBER, .number = (double)number};
}

struct field_value field_read(struct field field, size_t index, struct buf *text)
{
    const void *values = member(field, field.descriptor->offset);
    if (field.descriptor->label == PROTOBUF_C_LABEL_REPEATED)
        values = *(const void *const *)values;
#define VALUE(type) (((type const *)values)[index])
    switch (field.descriptor->type) {
    case PROTOBUF_C_TYPE_UINT32:
        return read_unsigned(VALUE(uint32_t), text);
    case PROTOBUF_C_TYPE_UINT64:
        return read_unsigned(VALUE(uint64_t), text);
    case PROTOBUF_C_TYPE_SINT64:
        return read_signed(VALUE(int64_t), text);
    case PROTOBUF_C_TYPE_DOUBLE:
        buf_printf(text, "%.15g", VALUE(double));
        return (struct field_value){.kind = FIELD_NUMBER, .number = VALUE(double)};
    case PROTOBUF_C_TYPE_BOOL:
        buf_add_text(text, VALUE(protobuf_c_boolean) ? "true" : "false");
        return (struct field_value){.kind = FIELD_BOOL, .number = VALUE(protobuf_c_boolean)};
    case PROTOBUF_C_TYPE_ENUM:
        return read_enum(field.descriptor->descriptor, VALUE(int), text);
    case PROTOBUF_C_TYPE_STRING:
        return read_text(slice_of(VALUE(char *)), text);
    case PROTOBUF_C_TYPE_BYTES:
        return read_text(slice_of_bytes(VALUE(ProtobufCBinaryData)), text);
    default:
        assert(field.descriptor->type == PROTOBUF_C_TYPE_MESSAGE); /* proto/ uses no other type */
        return (struct field_value){.kind = FIELD_MESSAGE, .message = VALUE(ProtobufCMessage *)};
    }
#undef VALUE
}
