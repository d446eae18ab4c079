#include "common/fs/remote/libcurl.h"

#include <pthread.h>

static struct libcurl functions;

static void load(void)
{
    void *library = library_open("libcurl.so.4");
    LIBCURL_FUNCTIONS(LIBRARY_BIND)
}

const struct libcurl *libcurl(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return &functions;
}
