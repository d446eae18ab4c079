#include "common/base/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *or_exit(void *found)
{
    if (found)
        return found;
    fprintf(stderr, "tagmill: could not load a library: %s\n", dlerror());
    _exit(EXIT_FAILURE);
}

void *library_open(const char *soname)
{
    return or_exit(dlopen(soname, RTLD_LAZY));
}

void *library_find(void *library, const char *name)
{
    return or_exit(dlsym(library, name));
}
