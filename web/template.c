#include "web/template.h"

#include <assert.h>
#include <time.h>

#include "common/base/embedded.h"
#include "common/base/units.h"
#include "web/field.h"

struct scope {
    const struct scope *outer;
    const ProtobufCMessage *message; /* NULL in a section over plain values */
    struct field field;              /* with index, what {{.}} means */
    size_t index;
};

static void show_bytes(struct buf *out, double number)
{
    buf_add_text(out, units_bytes((uint64_t)number).text);
}

static void show_percent(struct buf *out, double number)
{
    buf_printf(out, "%d%%", (int)(number * 100));
}

static void show_time(struct buf *out, double ms)
{
    time_t seconds = (time_t)(ms / 1000);
    struct tm local = {0};
    char text[64];
    localtime_r(&seconds, &local);
    buf_add(out, (struct slice){text, strftime(text, sizeof text, "%F %T %Z", &local)});
}

static void show_thousands(struct buf *out, double number)
{
    char *text = xasprintf("%.0f", number);
    for (size_t i = 0, len = strlen(text); i < len; i++) {
        if (i && text[i - 1] != '-' && (len - i) % 3 == 0)
            buf_add_char(out, ',');
        buf_add_char(out, text[i]);
    }
    free(text);
}

static const struct filter {
    const char *name;
    void (*show)(struct buf *out, double number);
} filters[] = {
    {"bytes", show_bytes},
    {"percent", show_percent},
    {"time", show_time},
    {"thousands", show_thousands},
};

static const struct filter *filter_named(struct slice name)
{
    size_t i = 0;
    while (i < ARRAY_LEN(filters) && !slice_is(name, filters[i].name))
        i++;
    assert(i < ARRAY_LEN(filters));
    return &filters[i];
}

/* Returns what is before the first separator, or all, and leaves in *text what is behind it. */
static struct slice take_until(struct slice *text, struct slice separator)
{
    const char *end = text->data + text->len;
    const char *found = memmem(text->data, text->len, separator.data, separator.len);
    struct slice taken = slice_between(text->data, found ? found : end);
    *text = slice_between(found ? found + separator.len : end, end);
    return taken;
}

static struct field field_named(const ProtobufCMessage *message, struct slice name)
{
    for (unsigned i = 0; message && i < message->descriptor->n_fields; i++)
        if (slice_is(name, message->descriptor->fields[i].name))
            return (struct field){message, &message->descriptor->fields[i]};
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
        char c = text.data[i];
        if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\'')
            buf_printf(out, "&#%d;", c);
        else
            buf_add_char(out, c);
    }
}

static void add_value(struct buf *out, const struct scope *scope, struct slice tag)
{
    struct slice path = take_until(&tag, SLICE("|"));
    bool is_current = slice_is(path, ".");
    struct field field = is_current ? scope->field : look_up(scope, path);
    assert(field.descriptor);
    if (!field_count(field))
        return;
    struct buf text = {0};
    struct field_value value = field_read(field, is_current ? scope->index : 0, &text);
    if (tag.len) {
        text.len = 0;
        filter_named(tag)->show(&text, value.number);
    }
    add_escaped(out, buf_slice(&text));
    buf_free(&text);
}

static bool is_true(struct field field)
{
    if (!field_count(field) || field.descriptor->label == PROTOBUF_C_LABEL_REPEATED)
        return field_count(field) > 0;
    struct buf text = {0};
    struct field_value value = field_read(field, 0, &text);
    bool truth = value.kind == FIELD_TEXT ? text.len > 0 : value.message || value.number != 0;
    buf_free(&text);
    return truth;
}

static void fill(struct buf *out, struct slice template, const struct scope *scope);

static void repeat(struct buf *out, struct slice body, const struct scope *scope,
                   struct field field)
{
    bool of_messages = field.descriptor->type == PROTOBUF_C_TYPE_MESSAGE;
    for (size_t i = 0; i < field_count(field); i++)
        fill(out, body,
             &(struct scope){scope, of_messages ? field_read(field, i, NULL).message : NULL, field,
                             i});
}

static void add_section(struct buf *out, char kind, struct slice name, struct slice *rest,
                        const struct scope *scope)
{
    char *end_tag = xasprintf("{{/%.*s}}", SLICE_ARGS(name));
    struct slice body = take_until(rest, slice_of(end_tag));
    free(end_tag);
    struct field field = look_up(scope, name);
    if (kind == '#')
        repeat(out, body, scope, field);
    else if (is_true(field) == (kind == '?'))
        fill(out, body, scope);
}

static void fill(struct buf *out, struct slice template, const struct scope *scope)
{
    for (;;) {
        buf_add(out, take_until(&template, SLICE("{{")));
        struct slice tag = take_until(&template, SLICE("}}"));
        if (!tag.len)
            return;
        char kind = tag.data[0];
        struct slice name = {tag.data + 1, tag.len - 1};
        if (kind == '>')
            fill(out, template_named(name), scope);
        else if (kind == '#' || kind == '?' || kind == '^')
            add_section(out, kind, name, &template, scope);
        else
            add_value(out, scope, tag);
    }
}

void template_fill(struct buf *out, struct slice template, const void *message)
{
    fill(out, template, &(struct scope){.message = message});
}

struct slice template_named(struct slice name)
{
    char *path = xasprintf("web/templates/%.*s.html", SLICE_ARGS(name));
    const struct embedded_file *file = embedded_find(path);
    free(path);
    assert(file);
    return file->content;
}
