#include "common/fs/fs.h"

#include <strings.h>

#include "common/base/message.h"
#include "common/fs/store.h"

#define SCHEME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-."

static const struct store *const stores[] = {&local_store};

static const struct store *store_for(const char *path, struct error *err)
{
    size_t len = strspn(path, SCHEME_CHARACTERS);
    if (len == 0 || strncmp(path + len, "://", 3) != 0)
        return &local_store;
    for (size_t i = 0; i < ARRAY_LEN(stores); i++)
        if (strlen(stores[i]->scheme) == len && strncasecmp(stores[i]->scheme, path, len) == 0)
            return stores[i];
    error_set(err, ERR_USAGE, "cannot read \"%s\": %.*s:// URLs are not supported", path, (int)len,
              path);
    error_hint(err, "Copy the data to a local path, or pipe it in and give \"-\" as the input.");
    return NULL;
}

Pb__Input *listing_add(struct listing *listing, char *name, char *path, uint64_t size,
                       char *version)
{
    Pb__Input *input = xmalloc(sizeof *input);
    pb__input__init(input);
    input->name = name;
    input->path = path;
    input->size = size;
    input->version = version;
    ARRAY_RESERVE(listing->inputs, listing->capacity, listing->count + 1);
    listing->inputs[listing->count++] = input;
    return input;
}

static void move_to_plan(const struct listing *listing, Pb__Plan *plan)
{
    /* A plan keeps no capacity. Asking for powers of two makes most of these calls do nothing. */
    size_t capacity = 1;
    while (capacity < plan->n_inputs + listing->count)
        capacity *= 2;
    plan->inputs = xreallocarray(plan->inputs, capacity, sizeof *plan->inputs);
    for (size_t i = 0; i < listing->count; i++)
        plan->inputs[plan->n_inputs++] = listing->inputs[i];
}

int fs_list_inputs(const char *pattern, Pb__Plan *plan, struct error *err)
{
    const struct store *store = store_for(pattern, err);
    struct listing listing = {0};
    int rc = store ? store->list(pattern, &listing, err) : -1;
    if (rc == 0)
        move_to_plan(&listing, plan);
    else
        for (size_t i = 0; i < listing.count; i++)
            message_free(listing.inputs[i]);
    free(listing.inputs);
    return rc;
}

struct fs_file *fs_open(const Pb__Input *input, struct error *err)
{
    const struct store *store = store_for(input->path, err);
    return store ? store->open(input, err) : NULL;
}

ssize_t fs_read(struct fs_file *file, uint64_t offset, void *out, size_t len, struct error *err)
{
    return file->store->read(file, offset, out, len, err);
}

int fs_close(struct fs_file *file, struct error *err)
{
    return file ? file->store->close(file, err) : 0;
}
