#include "web/json.h"

#include "web/field.h"

static void add_string(struct buf *out, struct slice text)
{
    buf_add_char(out, '"');
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (c < ' ' || c == '"' || c == '\\' || c == '<')
            buf_printf(out, "\\u%04x", c);
        else
            buf_add_char(out, (char)c);
    }
    buf_add_char(out, '"');
}

static void add_values(struct buf *out, struct field field)
{
    struct buf text = {0};
    for (size_t i = 0; i < field_count(field); i++) {
        buf_add_text(out, i ? "," : "");
        text.len = 0;
        struct field_value value = field_read(field, i, &text);
        if (value.kind == FIELD_MESSAGE)
            json_add_message(out, value.message);
        else if (value.kind == FIELD_TEXT)
            add_string(out, buf_slice(&text));
        else
            buf_add(out, buf_slice(&text));
    }
    buf_free(&text);
}

void json_add_message(struct buf *out, const void *message)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    const char *separator = "";
    buf_add_char(out, '{');
    for (unsigned i = 0; i < type->n_fields; i++) {
        struct field field = {message, &type->fields[i]};
        bool repeated = field.descriptor->label == PROTOBUF_C_LABEL_REPEATED;
        if (!repeated && !field_count(field))
            continue;
        buf_printf(out, "%s\"%s\":%s", separator, field.descriptor->name, repeated ? "[" : "");
        add_values(out, field);
        buf_add_text(out, repeated ? "]" : "");
        separator = ",";
    }
    buf_add_char(out, '}');
}
