/* Records are the outermost elements that repeat, and take up much of the file. */
#include "common/records/candidates.h"

#include <assert.h>
#include <math.h>

#include "common/xml/filter.h"

#define WRAPPED_SHARE 0.8  /* of a root that only wraps its records */
#define REPEATED_SHARE 0.5 /* below this, what repeats is a list inside one record */
#define RIVAL_SHARE 0.1

enum { MANY = 10, SECTION_RECORDS = 100, SECTION_BYTES = 256 << 10 };

static const struct path_node *node_of(const struct outline *outline, uint32_t path)
{
    return &outline->paths.nodes[path];
}

static bool has_fields(const struct outline *outline, uint32_t path)
{
    return outline->of[path].has_attributes || node_of(outline, path)->first_child;
}

static uint32_t only_child(const struct outline *outline, uint32_t path)
{
    const struct path_node *node = node_of(outline, path);
    return node->first_child == node->last_child ? node->first_child : PATH_NONE;
}

/* Roots repeat in a set of dumps, and also in a set of documents that each are one record. */
static bool wraps_records(const struct outline *outline, uint32_t path)
{
    const struct outlined *own = &outline->of[path];
    uint32_t only = only_child(outline, path);
    if (only && !outline->of[only].repeats)
        return wraps_records(outline, only);
    double bytes = 0, count = 0;
    for (uint32_t child = node_of(outline, path)->first_child; child;
         child = node_of(outline, child)->next_sibling) {
        if (outline->of[child].repeats && (has_fields(outline, child) || only)) {
            bytes += outline->of[child].bytes;
            count += outline->of[child].count;
        }
    }
    if (only && count && has_fields(outline, only) && !own->has_attributes)
        return true;
    return bytes >= WRAPPED_SHARE * own->bytes && count >= MANY * own->count;
}

/* A table of a database's dump repeats too, but it is far too large to be a row. */
static bool is_section(const struct outline *outline, uint32_t path)
{
    const struct outlined *own = &outline->of[path];
    if (own->bytes < SECTION_BYTES * own->count)
        return false;
    for (uint32_t child = node_of(outline, path)->first_child; child;
         child = node_of(outline, child)->next_sibling) {
        const struct outlined *inner = &outline->of[child];
        if (inner->bytes >= WRAPPED_SHARE * own->bytes)
            return inner->count >= SECTION_RECORDS * own->count ? has_fields(outline, child)
                                                                : is_section(outline, child);
    }
    return false;
}

/* What the search for candidates knows so far. */
struct search {
    struct names tags;   /* of the candidates */
    struct names values; /* the local names of plain values that stand outside all that repeats */
};

static struct slice local_name(const struct outline *outline, uint32_t path)
{
    const char *name = node_of(outline, path)->name.data, *colon = strrchr(name, ':');
    return slice_of(colon ? colon + 1 : name);
}

static void name_values(const struct outline *outline, uint32_t parent, struct names *values)
{
    for (uint32_t path = node_of(outline, parent)->first_child; path;
         path = node_of(outline, path)->next_sibling) {
        if (outline->of[path].repeats && parent != PATH_ROOT)
            continue;
        if (!has_fields(outline, path))
            names_add(values, local_name(outline, path));
        name_values(outline, path, values);
    }
}

/* Its name, unless that would select an element around it, or a value in a header. */
static char *tag_for(const struct outline *outline, uint32_t path, const struct names *values)
{
    struct slice name = node_of(outline, path)->name;
    uint32_t above = node_of(outline, path)->parent;
    while (above && !xml_has_local_name(node_of(outline, above)->name, name))
        above = node_of(outline, above)->parent;
    if (!above && (!has_fields(outline, path) ||
                   names_find(values, local_name(outline, path)) == NAMES_ABSENT))
        return xstrdup(name.data);
    struct buf tag = {0};
    buf_add_char(&tag, '/');
    path_tree_write(&outline->paths, path, &tag);
    return buf_take(&tag);
}

/* A list in a header lies deeper than the records, so each level halves the weight. */
static void add(struct candidates *all, struct search *search, const struct outline *outline,
                uint32_t path)
{
    char *tag = tag_for(outline, path, &search->values);
    size_t number = names_add(&search->tags, slice_of(tag));
    if (number == all->count) {
        ARRAY_RESERVE(all->items, all->capacity, all->count + 1);
        all->items[all->count++] = (struct candidate){.tag = tag, .path = path};
    } else {
        free(tag);
    }
    assert(all->items);
    struct candidate *candidate = &all->items[number];
    const struct outlined *own = &outline->of[path];
    if (own->bytes > outline->of[candidate->path].bytes)
        candidate->path = path;
    candidate->count += own->count;
    candidate->bytes += own->bytes;
    candidate->weight += ldexp(own->bytes, -(int)node_of(outline, path)->depth);
}

/* The record of a document that has one: its root, less whatever only wraps it. */
static uint32_t unwrapped(const struct outline *outline, uint32_t path)
{
    for (uint32_t only; (only = only_child(outline, path)) && has_fields(outline, only);
         path = only)
        if (outline->of[path].has_attributes &&
            (node_of(outline, path)->depth > 1 || outline->of[path].repeats))
            break;
    return path;
}

/* Returns their bytes. */
static double add_repeated(struct candidates *all, struct search *search,
                           const struct outline *outline, uint32_t parent)
{
    double bytes = 0;
    for (uint32_t path = node_of(outline, parent)->first_child; path;
         path = node_of(outline, path)->next_sibling) {
        if (outline->of[path].repeats &&
            !(parent == PATH_ROOT ? wraps_records : is_section)(outline, path)) {
            add(all, search, outline, parent == PATH_ROOT ? unwrapped(outline, path) : path);
            bytes += outline->of[path].bytes;
        } else {
            bytes += add_repeated(all, search, outline, path);
        }
    }
    return bytes;
}

static uint32_t largest_child(const struct outline *outline, uint32_t parent)
{
    uint32_t largest = node_of(outline, parent)->first_child;
    for (uint32_t path = largest; path; path = node_of(outline, path)->next_sibling)
        if (outline->of[path].bytes > outline->of[largest].bytes)
            largest = path;
    return largest;
}

static int compare_weights(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return a->path < b->path ? -1 : 1;
}

/* True if what repeats is a short list in a file that has one record. */
static bool are_a_list(const struct candidates *all, const struct outline *outline, double bytes,
                       uint32_t lone)
{
    uint32_t first = all->items->path;
    if (first == lone || only_child(outline, lone) == first || outline->of[first].count >= MANY ||
        (has_fields(outline, first) && node_of(outline, first)->depth <= 2))
        return false;
    return bytes < REPEATED_SHARE * outline->of[lone].bytes;
}

static void sort_and_judge(struct candidates *all, const struct outline *outline)
{
    qsort(all->items, all->count, sizeof *all->items, compare_weights);
    const struct candidate *first = all->items;
    size_t rivals = 0;
    for (struct candidate *other = all->items; other < all->items + all->count; other++) {
        other->competes = other->weight >= RIVAL_SHARE * first->weight &&
                          (other->count >= RIVAL_SHARE * first->count || other->count >= MANY);
        rivals += other->competes;
    }
    for (size_t i = 1; rivals > 1 && i < all->count; i++)
        all->items[i].competes |=
            node_of(outline, all->items[i].path)->parent == node_of(outline, first->path)->parent;
}

struct candidates candidates_of(const struct outline *outline)
{
    struct candidates all = {0};
    if (outline->paths.count == 1)
        return all;
    struct search search = {0};
    name_values(outline, PATH_ROOT, &search.values);
    double bytes = add_repeated(&all, &search, outline, PATH_ROOT);
    uint32_t lone = unwrapped(outline, largest_child(outline, PATH_ROOT));
    if (all.count)
        sort_and_judge(&all, outline);
    if (!all.count || are_a_list(&all, outline, bytes, lone)) {
        candidates_free(&all);
        names_free(&search.tags);
        add(&all, &search, outline, lone);
        all.items->competes = true;
    }
    names_free(&search.tags);
    names_free(&search.values);
    return all;
}

void candidates_free(struct candidates *candidates)
{
    for (size_t i = 0; i < candidates->count; i++)
        free(candidates->items[i].tag);
    free(candidates->items);
    *candidates = (struct candidates){0};
}
