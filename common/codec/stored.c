#include "common/codec/stored.h"

struct stored {
    struct producer base;
    struct fs_file *file;
    uint64_t offset;
};

static size_t read_stored(struct producer *base, char *out, size_t len, struct fault *fault)
{
    struct stored *stored = (struct stored *)base;
    ssize_t got = fs_read(stored->file, stored->offset, out, len, &fault->error);
    if (got < 0) {
        fault->kind = FAULT_OTHER;
        return 0;
    }
    stored->offset += got;
    return got;
}

static void seek_stored(struct producer *base, uint64_t offset)
{
    ((struct stored *)base)->offset = offset;
}

struct feed *stored_feed(struct fs_file *file, const Pb__Input *input)
{
    struct stored *stored = xmalloc(sizeof *stored);
    *stored = (struct stored){.base = {read_stored, input->is_stream ? NULL : seek_stored,
                                       producer_free_flat, input->size},
                              .file = file};
    return feed_new(&stored->base);
}
