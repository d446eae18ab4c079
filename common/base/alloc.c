#include "common/base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void *must_alloc(void *pointer)
{
    if (pointer)
        return pointer;
    fputs("tagmill: out of memory\n", stderr);
    _exit(1);
}

void *xmalloc(size_t size)
{
    return must_alloc(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
    return must_alloc(calloc(MAX(count, 1), size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    return must_alloc(reallocarray(old, MAX(count, 1), size));
}

char *xstrdup(const char *text)
{
    return must_alloc(strdup(text));
}

char *xstrndup(const char *text, size_t len)
{
    return must_alloc(strndup(len ? text : "", len));
}

char *xasprintf(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int len = vasprintf(&text, format, args);
    va_end(args);
    return must_alloc(len < 0 ? NULL : text);
}

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    *capacity = MAX(needed, MAX(*capacity * 2, 8));
    return xreallocarray(items, *capacity, item_size);
}
