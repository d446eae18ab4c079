#include <stdio.h>
#include <string.h>

#include "common/base/alloc.h"
#include "packaging/describe/describe.h"

static const struct {
    const char *name;
    void (*write)(void);
} kinds[] = {
    {"manual", describe_commands},
    {"completion", describe_completion},
    {"properties", describe_properties},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < ARRAY_LEN(kinds); i++) {
        if (strcmp(argv[1], kinds[i].name) != 0)
            continue;
        if (freopen(argv[2], "w", stdout)) {
            kinds[i].write();
            if (!ferror(stdout) && fclose(stdout) == 0)
                return 0;
        }
        perror(argv[2]);
        return 1;
    }
    fputs("usage: describe manual|completion|properties FILE\n", stderr);
    return 2;
}
