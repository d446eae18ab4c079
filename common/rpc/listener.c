#include "common/rpc/listener.h"

#include <errno.h>
#include <event2/listener.h>
#include <string.h>

#include "common/base/log.h"

enum { PAUSE_MS = 500 };

struct listener {
    struct evconnlistener *socket;
    struct timer *pause;
    listener_accepted *accepted;
    void *owner;
};

static void on_accept(struct evconnlistener *socket, int fd, struct sockaddr *from, int len,
                      void *owner)
{
    (void)socket;
    struct listener *listener = owner;
    struct address peer = address_of_socket(from, (socklen_t)len);
    listener->accepted(listener->owner, fd, &peer);
}

/* Out of descriptors, the socket stays readable: without a pause the loop would spin. */
static void on_error(struct evconnlistener *socket, void *owner)
{
    log_warning("could not accept a connection: %s", strerror(errno));
    loop_must(evconnlistener_disable(socket));
    timer_start(((struct listener *)owner)->pause, PAUSE_MS);
}

static void on_pause_over(void *owner)
{
    loop_must(evconnlistener_enable(((struct listener *)owner)->socket));
}

struct listener *listener_new(struct event_base *base, struct address *address,
                              listener_accepted *accepted, void *owner, struct error *err)
{
    int fd = address_listen(address, err);
    if (fd < 0)
        return NULL;
    struct listener *listener = xmalloc(sizeof *listener);
    *listener = (struct listener){.accepted = accepted, .owner = owner};
    listener->pause = timer_new(base, on_pause_over, listener);
    listener->socket = must_alloc(evconnlistener_new(
        base, on_accept, listener, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd));
    evconnlistener_set_error_cb(listener->socket, on_error);
    return listener;
}

void listener_free(struct listener *listener)
{
    if (!listener)
        return;
    evconnlistener_free(listener->socket);
    timer_free(listener->pause);
    free(listener);
}
