#include "tasktracker/task/plugin/fold.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/base/arena.h"
#include "common/reduce/varint.h"

enum {
    FIRST_SLOTS = 1024,
    FIRST_ROOM = 16,   /* for values: most keys are rare */
    COMBINE_ROOM = 96, /* with less room than this, it is cheaper to grow than to combine */
    AHEAD = 16,        /* pairs whose cache misses overlap */
};

struct entry {
    size_t key_len, used, room;
    char bytes[]; /* the key, and room for the values */
};

struct slot {
    uint64_t hash;
    struct entry *entry;
};

struct fold {
    struct pair_sink *out;
    size_t memory, used;
    struct slot *slots;
    size_t slot_count, count;
    struct arena entries;
    struct buf combined;
};

/* A pair on its way in. Its value still has its length in front. */
struct arrival {
    uint64_t hash;
    struct slice key, value;
};

static struct slice key_of(const struct entry *entry)
{
    return (struct slice){entry->bytes, entry->key_len};
}

static struct slice values_of(const struct entry *entry)
{
    return (struct slice){entry->bytes + entry->key_len, entry->used};
}

static inline void append(struct entry *entry, struct slice values)
{
    if (values.len)
        memcpy(entry->bytes + entry->key_len + entry->used, values.data, values.len);
    entry->used += values.len;
}

static struct entry *entry_new(struct fold *fold, struct slice key, size_t room)
{
    size_t size = sizeof(struct entry) + key.len + room;
    struct entry *entry = arena_alloc(&fold->entries, size);
    fold->used += size;
    *entry = (struct entry){key.len, 0, room};
    memcpy(entry->bytes, key.data, key.len);
    return entry;
}

static inline struct slot *find(const struct fold *fold, uint64_t hash, struct slice key)
{
    for (size_t at = hash;; at++) {
        struct slot *slot = &fold->slots[at & (fold->slot_count - 1)];
        if (!slot->entry || (slot->hash == hash && slice_equal(key_of(slot->entry), key)))
            return slot;
    }
}

static void grow_slots(struct fold *fold)
{
    struct slot *old = fold->slots;
    size_t old_count = fold->slot_count;
    fold->slot_count *= 2;
    fold->slots = xcalloc(fold->slot_count, sizeof *fold->slots);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].entry)
            *find(fold, old[i].hash, key_of(old[i].entry)) = old[i];
    free(old);
}

static int combine(struct fold *fold, struct fold_combiner *combiner, struct slice key,
                   struct slice *values, struct error *err)
{
    fold->combined.len = 0;
    int rc = combiner->combine(combiner, key, *values, &fold->combined, err);
    *values = buf_slice(&fold->combined);
    return rc;
}

/* Leaves at least half of the room free, so that a combiner which shrinks nothing costs little. */
static int make_room(struct fold *fold, struct slot *slot, size_t extra,
                     struct fold_combiner *combiner, struct error *err)
{
    struct entry *entry = slot->entry;
    struct slice values = values_of(entry);
    if (combiner && entry->room >= COMBINE_ROOM &&
        combine(fold, combiner, key_of(entry), &values, err) < 0)
        return -1;
    size_t room = 2 * (values.len + extra);
    if (room > entry->room)
        slot->entry = entry_new(fold, key_of(entry), MAX(room, 2 * entry->room));
    slot->entry->used = 0;
    append(slot->entry, values);
    return 0;
}

static inline int insert(struct fold *fold, const struct arrival *pair,
                         struct fold_combiner *combiner, struct error *err)
{
    struct slot *slot = find(fold, pair->hash, pair->key);
    if (UNLIKELY(!slot->entry)) {
        size_t room = MAX(pair->value.len, FIRST_ROOM);
        *slot = (struct slot){pair->hash, entry_new(fold, pair->key, room)};
        fold->count++;
    } else if (pair->value.len > slot->entry->room - slot->entry->used &&
               make_room(fold, slot, pair->value.len, combiner, err) < 0) {
        return -1;
    }
    append(slot->entry, pair->value);
    return 0;
}

static inline size_t take_arrivals(const struct fold *fold, const char **at, const char *end,
                                   struct arrival *out)
{
    size_t count = 0, mask = fold->slot_count - 1;
    for (; count < AHEAD && *at < end; count++) {
        struct slice key = counted_take(at);
        const char *value = *at;
        counted_take(at);
        out[count] =
            (struct arrival){XXH3_64bits(key.data, key.len), key, slice_between(value, *at)};
        __builtin_prefetch(&fold->slots[out[count].hash & mask]);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(fold->slots[out[i].hash & mask].entry);
    return count;
}

/* The slots and the arena both grow by doubling. */
static bool is_full(const struct fold *fold)
{
    return 2 * (fold->used + 2 * fold->count * sizeof(struct slot)) > fold->memory;
}

int fold_add(struct fold *fold, struct slice pairs, struct fold_combiner *combiner,
             struct error *err)
{
    for (const char *at = pairs.data; pairs.len && at < pairs.data + pairs.len;) {
        struct arrival arrivals[AHEAD];
        if (2 * (fold->count + AHEAD) > fold->slot_count)
            grow_slots(fold);
        size_t count = take_arrivals(fold, &at, pairs.data + pairs.len, arrivals);
        for (size_t i = 0; i < count; i++)
            if (insert(fold, &arrivals[i], combiner, err) < 0)
                return -1;
        if (is_full(fold) && fold_flush(fold, combiner, err) < 0)
            return -1;
    }
    return 0;
}

static bool holds_several(struct slice values)
{
    const char *at = values.data;
    counted_take(&at);
    return at < values.data + values.len;
}

static int send(struct fold *fold, const struct entry *entry, struct fold_combiner *combiner,
                struct error *err)
{
    struct slice key = key_of(entry), values = values_of(entry);
    if (combiner && holds_several(values) && combine(fold, combiner, key, &values, err) < 0)
        return -1;
    for (const char *at = values.data; values.len && at < values.data + values.len;)
        if (fold->out->put(fold->out, &(struct pair){key, counted_take(&at)}, err) < 0)
            return -1;
    return 0;
}

int fold_flush(struct fold *fold, struct fold_combiner *combiner, struct error *err)
{
    int rc = 0;
    for (size_t i = 0; rc == 0 && fold->count && i < fold->slot_count; i++) {
        __builtin_prefetch(fold->slots[(i + AHEAD) & (fold->slot_count - 1)].entry);
        if (fold->slots[i].entry)
            rc = send(fold, fold->slots[i].entry, combiner, err);
    }
    fold_reset(fold);
    return rc;
}

void fold_reset(struct fold *fold)
{
    if (fold->count)
        memset(fold->slots, 0, fold->slot_count * sizeof *fold->slots);
    arena_reset(&fold->entries);
    fold->count = fold->used = 0;
}

struct fold *fold_new(size_t memory, struct pair_sink *out)
{
    struct fold *fold = xmalloc(sizeof *fold);
    *fold = (struct fold){.out = out,
                          .memory = memory,
                          .slots = xcalloc(FIRST_SLOTS, sizeof *fold->slots),
                          .slot_count = FIRST_SLOTS};
    return fold;
}

void fold_free(struct fold *fold)
{
    if (!fold)
        return;
    free(fold->slots);
    arena_free(&fold->entries);
    buf_free(&fold->combined);
    free(fold);
}
