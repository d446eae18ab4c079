/* store.h - a place where inputs lie. A new one is a file, and a row in fs.c. */
#pragma once

#include "common/fs/fs.h"

/* The inputs that one pattern stands for. Each is allocated as message_free expects. */
struct listing {
    Pb__Input **inputs;
    size_t count, capacity;
};

/* Takes over the three strings. */
Pb__Input *listing_add(struct listing *listing, char *name, char *path, uint64_t size,
                       char *version);

/* The first member of each store's open file. */
struct fs_file {
    const struct store *store;
};

/* Each function keeps the contract of its namesake in fs.h. */
struct store {
    const char *scheme;
    int (*list)(const char *pattern, struct listing *listing, struct error *err);
    struct fs_file *(*open)(const Pb__Input *input, struct error *err);
    ssize_t (*read)(struct fs_file *file, uint64_t offset, char *out, size_t len,
                    struct error *err);
    int (*close)(struct fs_file *file, struct error *err);
};

extern const struct store local_store;
