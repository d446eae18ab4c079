#include "common/records/ancestors.h"

#include <xxhash.h>

#include "common/base/message.h"

void ancestors_start(struct ancestors *a, const Pb__Context *context)
{
    a->count = a->closed_count = a->text.len = 0;
    arena_reset(&a->kept);
    for (size_t i = 0; i < context->n_ancestors; i++)
        ancestors_open(a, slice_of_bytes(context->ancestors[i]->name),
                       context->ancestors[i]->offset);
    a->inherited = a->count;
}

void ancestors_open(struct ancestors *a, struct slice name, uint64_t offset)
{
    ARRAY_RESERVE(a->items, a->capacity, a->count + 1);
    a->items[a->count++] = (struct ancestor){a->text.len, name.len, offset};
    buf_add(&a->text, name);
}

void ancestors_close(struct ancestors *a, struct slice name)
{
    if (a->count == a->inherited) {
        ARRAY_RESERVE(a->closed, a->closed_capacity, a->closed_count + 1);
        a->closed[a->closed_count++] = bytes_of_slice(arena_copy(&a->kept, name));
    }
    if (a->count)
        a->text.len = a->items[--a->count].name;
    a->inherited = MIN(a->inherited, a->count);
}

void ancestors_describe(struct ancestors *a, uint64_t entry_offset, Pb__Effect *effect)
{
    effect->closed = a->closed;
    effect->n_closed = a->closed_count;
    effect->n_opened = a->count - a->inherited;
    effect->opened = arena_alloc(&a->kept, effect->n_opened * sizeof *effect->opened);
    for (size_t i = a->inherited; i < a->count; i++) {
        Pb__OpenElement *open = arena_alloc(&a->kept, sizeof *open);
        pb__open_element__init(open);
        open->name = bytes_of_slice(ancestors_name(a, i));
        open->offset = a->items[i].offset - entry_offset;
        effect->opened[i - a->inherited] = open;
    }
}

void ancestors_free(struct ancestors *a)
{
    free(a->items);
    free(a->closed);
    buf_free(&a->text);
    arena_free(&a->kept);
}

uint64_t ancestors_digest(const Pb__Context *context, bool tags)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < context->n_ancestors; i++) {
        ProtobufCBinaryData text = tags ? context->ancestors[i]->tag : context->ancestors[i]->name;
        digest = XXH3_64bits_withSeed(text.data, text.len, digest);
    }
    return digest;
}
