#include "web/server.h"

#include <microhttpd.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/base/embedded.h"
#include "common/base/message.h"
#include "proto/views.pb-c.h"
#include "web/json.h"
#include "web/template.h"

enum { IDLE_SECONDS = 30, MAX_CONNECTIONS = 128 };

struct web_server {
    struct MHD_Daemon *http;
    struct event *readable;
    struct timer *timer;
    const struct web_route *routes;
    void *source;
};

struct web_request {
    struct MHD_Connection *connection;
    unsigned status;
};

static const char *const common_headers[][2] = {
    {"Content-Security-Policy", "default-src 'none'; style-src 'self'; img-src 'self'; "
                                "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
    {"Allow", "GET, HEAD"},
};

static const struct asset {
    const char *path, *file, *type;
} assets[] = {
    {"/static/tagmill.css", "web/static/tagmill.css", "text/css; charset=utf-8"},
};

const char *web_parameter(const struct web_request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

void *web_refuse(struct web_request *request, unsigned status, const char *format, ...)
{
    char text[512];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    Pb__ErrorView view = PB__ERROR_VIEW__INIT;
    view.status = request->status = status;
    view.error = text;
    return message_copy(&view);
}

static enum MHD_Result respond(const struct web_request *request, const char *type,
                               struct slice body)
{
    struct MHD_Response *response = must_alloc(
        MHD_create_response_from_buffer(body.len, (void *)body.data, MHD_RESPMEM_MUST_COPY));
    enum MHD_Result result = MHD_add_response_header(response, "Content-Type", type);
    for (size_t i = 0; result == MHD_YES && i < ARRAY_LEN(common_headers); i++)
        result = MHD_add_response_header(response, common_headers[i][0], common_headers[i][1]);
    if (result == MHD_YES)
        result = MHD_queue_response(request->connection, request->status, response);
    MHD_destroy_response(response);
    return result;
}

/* Frees message. */
static enum MHD_Result show(const struct web_request *request, const char *template, void *message)
{
    const char *format = web_parameter(request, "format");
    bool json = format && strcmp(format, "json") == 0;
    struct buf body = {0};
    if (json)
        json_add_message(&body, message);
    else
        template_fill(&body, template_named(slice_of(template)), message);
    enum MHD_Result result =
        respond(request, json ? "application/json" : "text/html; charset=utf-8", buf_slice(&body));
    buf_free(&body);
    message_free(message);
    return result;
}

static enum MHD_Result serve(const struct web_server *server, struct web_request *request,
                             const char *path)
{
    for (size_t i = 0; i < ARRAY_LEN(assets); i++)
        if (strcmp(path, assets[i].path) == 0)
            return respond(request, assets[i].type, embedded_find(assets[i].file)->content);
    const struct web_route *route = server->routes;
    while (route->path && strcmp(path, route->path) != 0)
        route++;
    void *message = route->path
                        ? route->fetch(server->source, request)
                        : web_refuse(request, MHD_HTTP_NOT_FOUND, "There is no page %s.", path);
    return show(request, request->status == MHD_HTTP_OK ? route->template : "error", message);
}

static enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **state)
{
    (void)version, (void)upload;
    struct web_request request = {connection, MHD_HTTP_OK};
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return show(
            &request, "error",
            web_refuse(&request, MHD_HTTP_METHOD_NOT_ALLOWED, "The pages answer only GET."));
    /* An answer before the whole request is in would close the connection. */
    if (!*state || *upload_size) {
        *state = connection;
        *upload_size = 0;
        return MHD_YES;
    }
    return serve(server, &request, path);
}

static void drive(void *owner)
{
    struct web_server *server = owner;
    MHD_UNSIGNED_LONG_LONG delay_ms;
    if (MHD_run(server->http) == MHD_YES && MHD_get_timeout(server->http, &delay_ms) == MHD_YES)
        timer_start(server->timer, delay_ms);
    else
        timer_stop(server->timer);
}

static void on_readable(evutil_socket_t fd, short what, void *owner)
{
    (void)fd, (void)what;
    drive(owner);
}

struct web_server *web_server_new(struct event_base *base, struct address *address,
                                  const struct web_route *routes, void *source, struct error *err)
{
    int fd = address_listen(address, err);
    if (fd < 0)
        return NULL;
    struct web_server *server = xmalloc(sizeof *server);
    *server = (struct web_server){.routes = routes, .source = source};
    server->http =
        MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, server, MHD_OPTION_LISTEN_SOCKET,
                         fd, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
                         MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, MHD_OPTION_END);
    if (!server->http) {
        error_errno(err, "could not serve pages on %s", address_text(address).text);
        free(server);
        return NULL;
    }
    int epoll = MHD_get_daemon_info(server->http, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    server->readable =
        must_alloc(event_new(base, epoll, EV_READ | EV_PERSIST, on_readable, server));
    server->timer = timer_new(base, drive, server);
    loop_must(event_add(server->readable, NULL));
    drive(server);
    return server;
}

void web_server_free(struct web_server *server)
{
    if (!server)
        return;
    event_free(server->readable);
    timer_free(server->timer);
    MHD_stop_daemon(server->http);
    free(server);
}

struct web_url web_url(const struct address *address, const char *page)
{
    struct web_url url;
    snprintf(url.text, sizeof url.text, "http://%s/%s", address_text(address).text, page);
    return url;
}
