/* server.h - a daemon's pages, served from its libevent loop. A page is one protobuf message: its
 * template turns it into HTML, and ?format=json gives the message itself. */
#pragma once

#include "common/rpc/address.h"
#include "common/rpc/loop.h"

struct web_request;

struct web_route {
    const char *path;     /* NULL ends a table */
    const char *template; /* its name, for template_named */
    /* Returns the page's message, which the server frees, or the result of web_refuse. */
    void *(*fetch)(void *source, struct web_request *request);
};

/* A parameter of the query, or NULL. */
const char *web_parameter(const struct web_request *request, const char *name);
/* Makes the answer an error page with this status, and returns that page's message. */
void *web_refuse(struct web_request *request, unsigned status, const char *format, ...)
    PRINTF_LIKE(3, 4);

struct web_server;

/* Fills in the port of address if it was 0. Borrows routes and source. */
struct web_server *web_server_new(struct event_base *base, struct address *address,
                                  const struct web_route *routes, void *source, struct error *err);
void web_server_free(struct web_server *server); /* accepts NULL */

struct web_url {
    char text[512];
};

struct web_url web_url(const struct address *address, const char *page);
