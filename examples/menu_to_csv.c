/* A map-only job that makes its own lines: the name, price and calories of each food, as CSV. */
#include <stdlib.h>
#include <tagmill.h>

static const char *const paths[] = {"name", "price", "calories"};
enum { FIELDS = sizeof paths / sizeof *paths };
static const tagmill_xpath *fields[FIELDS];

static void setup(tagmill_task *task)
{
    for (size_t i = 0; i < FIELDS; i++)
        fields[i] = tagmill_compile(task, paths[i], NULL);
}

/* Needs room for twice the text, and two quotes. */
static char *put_field(char *out, tagmill_bytes text)
{
    bool quoted = false;
    for (size_t i = 0; i < text.len; i++)
        quoted |= strchr(",\"\r\n", text.data[i]) != NULL;
    if (quoted)
        *out++ = '"';
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] == '"')
            *out++ = '"';
        *out++ = text.data[i];
    }
    if (quoted)
        *out++ = '"';
    return out;
}

static void map(tagmill_task *task, const tagmill_node *food)
{
    tagmill_bytes texts[FIELDS];
    size_t room = 0;
    for (size_t i = 0; i < FIELDS; i++) {
        texts[i] = tagmill_text(task, fields[i], food);
        room += 2 * texts[i].len + 3;
    }
    char *line = malloc(room), *end = line;
    if (!line) {
        tagmill_fail(task, "no memory for a line of %zu bytes", room);
        return;
    }
    for (size_t i = 0; i < FIELDS; i++) {
        if (i > 0)
            *end++ = ',';
        end = put_field(end, texts[i]);
    }
    tagmill_write_raw(task, NULL, tagmill_bytes_of(line, (size_t)(end - line)));
    free(line);
}

TAGMILL_PLUGIN(.setup = setup, .map = map);
