#include "web/libmicrohttpd.h"

#include <pthread.h>

static struct libmicrohttpd functions;

static void load(void)
{
    void *library = library_open("libmicrohttpd.so.12");
    LIBMICROHTTPD_FUNCTIONS(LIBRARY_BIND)
}

const struct libmicrohttpd *libmicrohttpd(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return &functions;
}
