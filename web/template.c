#include "web/template.h"

#include <assert.h>

#include "common/base/embedded.h"
#include "web/field.h"
#include "web/filters.h"

struct scope {
    const struct scope *outer;
    const ProtobufCMessage *message; /* NULL in a section over plain values */
    struct field field;              /* with index, what {{.}} means */
    size_t index;
};

struct filling {
    struct buf *out;
    struct buf text, filtered; /* of the latest value */
};

/* Returns what is before the first separator, or all, and leaves in *text what is behind it. */
static struct slice take_until(struct slice *text, struct slice separator)
{
    const char *end = text->data + text->len;
    const char *found = memchr(text->data, separator.data[0], text->len);
    while (found && !slice_starts_with(slice_between(found, end), separator))
        found = memchr(found + 1, separator.data[0], (size_t)(end - found - 1));
    struct slice taken = slice_between(text->data, found ? found : end);
    *text = slice_between(found ? found + separator.len : end, end);
    return taken;
}

static struct field field_named(const ProtobufCMessage *message, struct slice name)
{
    for (unsigned i = 0; message && i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        if (field->name[0] == name.data[0] && slice_is(name, field->name))
            return (struct field){message, field};
    }
    return (struct field){0};
}

/* A path through a message that is unset gives that message's field, which has no value. */
static struct field look_up(const struct scope *scope, struct slice path)
{
    struct slice first = take_until(&path, SLICE("."));
    struct field field = {0};
    for (; scope && !field.descriptor; scope = scope->outer)
        field = field_named(scope->message, first);
    while (field.descriptor && path.len && field_count(field)) {
        assert(field.descriptor->type == PROTOBUF_C_TYPE_MESSAGE);
        field = field_named(field_read(field, 0, NULL).message, take_until(&path, SLICE(".")));
    }
    assert(field.descriptor);
    return field;
}

static void add_escaped(struct buf *out, struct slice text)
{
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\'')
            buf_printf(out, "&#%d;", c);
        else if (c < ' ' && !is_blank((char)c))
            buf_printf(out, "&#%d;", 0x2400 + c); /* its picture: a browser would hide it */
        else
            buf_add_char(out, (char)c);
    }
}

/* Leaves the value's text in filling. */
static struct field_value read_value(struct filling *filling, struct field field, size_t index)
{
    filling->text.len = 0;
    return field_count(field) ? field_read(field, index, &filling->text) : (struct field_value){0};
}

static void add_value(struct filling *filling, const struct scope *scope, struct slice tag)
{
    struct slice path = take_until(&tag, SLICE("|")), filter = take_until(&tag, SLICE(":"));
    bool is_current = slice_is(path, ".");
    struct field field = is_current ? scope->field : look_up(scope, path);
    assert(field.descriptor);
    if (slice_is(filter, "count")) {
        buf_printf(filling->out, "%zu", field_count(field));
        return;
    }
    if (!field_count(field))
        return;
    double second = tag.len ? read_value(filling, look_up(scope, tag), 0).number : 0;
    double number = read_value(filling, field, is_current ? scope->index : 0).number;
    filling->filtered.len = 0;
    if (filter.len)
        filter_apply(filter, (struct filter_input){buf_slice(&filling->text), number, second},
                     &filling->filtered);
    add_escaped(filling->out, buf_slice(filter.len ? &filling->filtered : &filling->text));
}

static bool holds(struct filling *filling, struct field field, struct slice wanted)
{
    if (field.descriptor->label == PROTOBUF_C_LABEL_REPEATED)
        return field_count(field) > 0;
    struct field_value value = read_value(filling, field, 0);
    if (wanted.len)
        return slice_equal(wanted, buf_slice(&filling->text));
    return value.kind == FIELD_TEXT ? filling->text.len > 0 : value.message || value.number != 0;
}

static bool opens_section(struct slice tag)
{
    return tag.data[0] == '#' || tag.data[0] == '?' || tag.data[0] == '^';
}

/* Returns the template up to this section's {{else}} or end, and leaves in *rest what is behind. */
static struct slice take_branch(struct slice *rest, bool *has_else)
{
    const char *start = rest->data;
    for (unsigned depth = 0;;) {
        struct slice text = take_until(rest, SLICE("{{")), tag = take_until(rest, SLICE("}}"));
        assert(tag.len);
        *has_else = slice_is(tag, "else");
        if (depth == 0 && (*has_else || tag.data[0] == '/'))
            return slice_between(start, text.data + text.len);
        depth += opens_section(tag);
        depth -= tag.data[0] == '/';
    }
}

static void fill(struct filling *filling, struct slice template, const struct scope *scope);

static void repeat(struct filling *filling, struct slice body, const struct scope *scope,
                   struct field field)
{
    bool of_messages = field.descriptor->type == PROTOBUF_C_TYPE_MESSAGE;
    for (size_t i = 0; i < field_count(field); i++) {
        const ProtobufCMessage *message = of_messages ? field_read(field, i, NULL).message : NULL;
        fill(filling, body, &(struct scope){scope, message, field, i});
    }
}

static void add_section(struct filling *filling, char kind, struct slice test, struct slice *rest,
                        const struct scope *scope)
{
    bool has_else;
    struct slice body = take_branch(rest, &has_else);
    struct slice otherwise = has_else ? take_branch(rest, &has_else) : SLICE("");
    struct field field = look_up(scope, take_until(&test, SLICE("=")));
    if (kind == '#' && field_count(field))
        repeat(filling, body, scope, field);
    else if (kind != '#' && holds(filling, field, test) == (kind == '?'))
        fill(filling, body, scope);
    else
        fill(filling, otherwise, scope);
}

static void fill(struct filling *filling, struct slice template, const struct scope *scope)
{
    for (;;) {
        buf_add(filling->out, take_until(&template, SLICE("{{")));
        struct slice tag = take_until(&template, SLICE("}}"));
        if (!tag.len)
            return;
        struct slice name = {tag.data + 1, tag.len - 1};
        if (tag.data[0] == '>')
            fill(filling, template_named(name), scope);
        else if (opens_section(tag))
            add_section(filling, tag.data[0], name, &template, scope);
        else
            add_value(filling, scope, tag);
    }
}

void template_fill(struct buf *out, struct slice template, const void *message, const void *frame)
{
    struct filling filling = {.out = out};
    fill(&filling, template,
         &(struct scope){&(struct scope){.message = frame}, .message = message});
    buf_free(&filling.text);
    buf_free(&filling.filtered);
}

struct slice template_named(struct slice name)
{
    char *path = xasprintf("web/templates/%.*s.html", SLICE_ARGS(name));
    const struct embedded_file *file = embedded_find(path);
    free(path);
    assert(file);
    return slice_trim(file->content);
}
