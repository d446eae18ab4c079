#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "web/libmicrohttpd.h"
#include "web/request.h"

#define SOME_JOB "201312251617_0001"

const char *web_header(const struct web_request *request, const char *name)
{
    return libmicrohttpd()->MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

/* Our forms post only words and ids, which need no decoding. */
static const char *form_field(struct web_request *request, const char *name)
{
    char *rest = (char *)arena_copy(&request->arena, buf_slice(&request->form)).data;
    for (char *field; (field = strsep(&rest, "&"));)
        if (strcmp(strsep(&field, "="), name) == 0)
            return field;
    return NULL;
}

const char *web_parameter(struct web_request *request, const char *name)
{
    const char *value = libmicrohttpd()->MHD_lookup_connection_value(request->connection,
                                                                     MHD_GET_ARGUMENT_KIND, name);
    if (!value)
        value = form_field(request, name);
    return value && *value ? value : NULL;
}

bool web_number(struct web_request *request, const char *name, int64_t min, int64_t max,
                int64_t *out)
{
    const char *text = web_parameter(request, name);
    if (!text)
        return true;
    char *end;
    errno = 0;
    *out = strtoll(text, &end, 10);
    if (!errno && !*end && *out >= min && *out <= max)
        return true;
    return web_refuse(request, MHD_HTTP_BAD_REQUEST,
                      "%s must be a whole number from %" PRId64 " to %" PRId64 ", not \"%.80s\".",
                      name, min, max, text);
}

bool web_choice(struct web_request *request, const char *name, const char *const *choices,
                size_t *out)
{
    const char *text = web_parameter(request, name), *list = "";
    for (size_t i = 0; text && choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *out = i;
            return true;
        }
        const char *separator = choices[i + 1] ? ", " : " or ";
        list = part_text(&request->arena, "%s%s%s", list, i ? separator : "", choices[i]);
    }
    return !text || web_refuse(request, MHD_HTTP_BAD_REQUEST, "%s must be %s, not \"%.80s\".", name,
                               list, text);
}

static bool refuse_id(struct web_request *request, const char *name, const char *example)
{
    const char *text = web_parameter(request, name);
    if (!text)
        return web_refuse(request, MHD_HTTP_BAD_REQUEST, "This page needs %s, as in ?%s=%s.", name,
                          name, example);
    return web_refuse(request, MHD_HTTP_BAD_REQUEST, "%s must look like %s, not \"%.80s\".", name,
                      example, text);
}

bool web_job_id(struct web_request *request, const char *name, struct job_id *out)
{
    const char *text = web_parameter(request, name);
    return (text && job_id_parse(text, out)) || refuse_id(request, name, "job_" SOME_JOB);
}

bool web_task_id(struct web_request *request, const char *name, struct task_id *out)
{
    const char *text = web_parameter(request, name);
    return (text && task_id_parse(text, out)) ||
           refuse_id(request, name, "task_" SOME_JOB "_m_000000");
}

bool web_attempt_id(struct web_request *request, const char *name, struct attempt_id *out)
{
    const char *text = web_parameter(request, name);
    return (text && attempt_id_parse(text, out)) ||
           refuse_id(request, name, "attempt_" SOME_JOB "_m_000000_0");
}

void web_add_encoded(struct buf *out, struct slice text)
{
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (c && c < 0x80 && (isalnum(c) || strchr("-_.~/", c)))
            buf_add_char(out, (char)c);
        else
            buf_printf(out, "%%%02X", c);
    }
}

struct link {
    struct buf text;
    const char *dropped;
    char separator;
};

static enum MHD_Result add_parameter(void *owner, enum MHD_ValueKind kind, const char *name,
                                     const char *value)
{
    (void)kind;
    struct link *link = owner;
    if (!value || !*value || strcmp(name, link->dropped) == 0 || strcmp(name, "token") == 0)
        return MHD_YES;
    buf_add_char(&link->text, link->separator);
    web_add_encoded(&link->text, slice_of(name));
    buf_add_char(&link->text, '=');
    web_add_encoded(&link->text, slice_of(value));
    link->separator = '&';
    return MHD_YES;
}

char *web_link(struct web_request *request, const char *dropped)
{
    struct link link = {.dropped = dropped, .separator = '?'};
    /* Two leading slashes would name another host. */
    buf_add_char(&link.text, '/');
    web_add_encoded(&link.text, slice_of(request->path + strspn(request->path, "/")));
    libmicrohttpd()->MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND,
                                               add_parameter, &link);
    char *text = part_text(&request->arena, "%s", buf_text(&link.text));
    buf_free(&link.text);
    return text;
}

bool web_turn_to(struct web_request *request, const char *parameter, uint64_t number,
                 uint64_t page_size, uint64_t total)
{
    uint64_t last = MAX((total + page_size - 1) / page_size, 1);
    if (number > last)
        return web_refuse(request, MHD_HTTP_NOT_FOUND,
                          "There is no page %" PRIu64 ": the last is %s=%" PRIu64 ".", number,
                          parameter, last);
    if (last == 1)
        return true;
    char *link = web_link(request, parameter);
    Pb__Pager *pager = request->frame.pager = PART(&request->arena, pager);
    pager->link =
        part_text(&request->arena, "%s%c%s=", link, strchr(link, '?') ? '&' : '?', parameter);
    pager->number = number;
    pager->last = last;
    pager->previous = number - 1;
    pager->next = number < last ? number + 1 : 0;
    return true;
}
