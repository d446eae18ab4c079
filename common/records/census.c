#include "common/records/census.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/message.h"
#include "proto/context.pb-c.h"

#define NOTES_FROM_ENTRY ".input.elements.from.entry"
#define NOTES_ELEMENTS ".input.elements" /* by their whole path */

enum { LONGEST_NAME = 64, DEEPEST_PATH = 32, NAMES_SHOWN = 12 };

static uint32_t child_of(struct census *census, uint32_t parent, enum path_kind kind,
                         struct slice name)
{
    size_t known = census->paths.count;
    if (known == CENSUS_MAX_PATHS)
        return path_tree_find(&census->paths, parent, kind, name);
    census->counts[known] = 0;
    return path_tree_add(&census->paths, parent, kind, name);
}

static void stand_in(struct census *census, uint32_t open, uint32_t before)
{
    census->open = open;
    census->before = before;
    census->knows_of_record = false;
}

static void stand_in_ancestor(struct census *census)
{
    char name[24];
    snprintf(name, sizeof name, "%zu", census->closed);
    stand_in(census, child_of(census, PATH_ROOT, PATH_ELEMENT, slice_of(name)), PATH_NONE);
}

void census_start(struct census *census)
{
    path_tree_init(&census->paths);
    census->uncounted = census->closed = 0;
    stand_in_ancestor(census);
}

static uint32_t place(struct census *census, struct slice name)
{
    if (census->uncounted || !census->open || name.len > LONGEST_NAME ||
        census->paths.nodes[census->open].depth > DEEPEST_PATH)
        return PATH_NONE;
    uint32_t node =
        path_tree_next(&census->paths, census->open, census->before, PATH_ELEMENT, name);
    return node ? node : child_of(census, census->open, PATH_ELEMENT, name);
}

void census_open(struct census *census, struct slice name, bool is_selected)
{
    uint32_t node = place(census, name);
    if (node) {
        census->counts[node] += !is_selected;
        stand_in(census, node, PATH_NONE);
    } else {
        census->uncounted++;
    }
}

void census_close(struct census *census)
{
    uint32_t parent = census->paths.nodes[census->open].parent;
    if (census->uncounted) {
        census->uncounted--;
    } else if (parent != PATH_ROOT) {
        stand_in(census, parent, census->open);
    } else {
        census->closed++;
        stand_in_ancestor(census);
    }
}

void census_note_record(struct census *census)
{
    if (LIKELY(census->knows_of_record) || !census->open)
        return;
    census->knows_of_record = true;
    uint32_t node = child_of(census, census->open, PATH_TEXT, SLICE(""));
    if (node)
        census->counts[node] = 1;
}

void census_take(struct census *census, struct tally *tally)
{
    struct buf path = {0};
    for (uint32_t node = 1; node < census->paths.count; node++) {
        if (!census->counts[node])
            continue;
        path.len = 0;
        path_tree_write(&census->paths, node, &path);
        tally_add(tally, NOTES_FROM_ENTRY, buf_text(&path), census->counts[node]);
    }
    buf_free(&path);
    path_tree_free(&census->paths);
}

static void complete_path(Pb__TallyEntry *entry, const Pb__Context *context)
{
    char *rest;
    size_t closed = strtoul(entry->name, &rest, 10);
    struct buf path = {0};
    for (size_t i = 0; context && i < DEEPEST_PATH && i + closed < context->n_ancestors; i++) {
        buf_add(&path, slice_of_bytes(context->ancestors[i]->name));
        buf_add_char(&path, '/');
    }
    buf_add_text(&path, rest + (*rest == '/'));
    free(entry->group);
    free(entry->name);
    entry->group = xstrdup(NOTES_ELEMENTS);
    entry->name = buf_take(&path);
}

void census_complete(Pb__Tally *tally, struct slice context_bytes)
{
    Pb__Context *context = NULL;
    for (size_t i = 0; tally && i < tally->n_entries; i++) {
        if (strcmp(tally->entries[i]->group, NOTES_FROM_ENTRY) != 0)
            continue;
        context = context ? context : message_unpack(&pb__context__descriptor, context_bytes);
        complete_path(tally->entries[i], context);
    }
    message_free(context);
}

/* What a whole job has counted. */
struct totals {
    struct path_tree paths;
    struct total {
        int64_t count;
        uint32_t records; /* the text node that stands for those directly in it */
        bool holds_records;
    } * of;
};

static struct totals totals_of(const struct tally *tally)
{
    struct totals totals;
    path_tree_init(&totals.paths);
    uint32_t *nodes = xcalloc(tally->count, sizeof *nodes);
    for (size_t i = 0; i < tally->count; i++)
        if (strcmp(tally->entries[i].group, NOTES_ELEMENTS) == 0)
            nodes[i] = path_tree_add_path(&totals.paths, slice_of(tally->entries[i].name));
    totals.of = xcalloc(totals.paths.count, sizeof *totals.of);
    for (size_t i = 0; i < tally->count; i++)
        if (nodes[i])
            totals.of[nodes[i]].count = tally->entries[i].value;
    free(nodes);
    for (uint32_t node = (uint32_t)totals.paths.count - 1; node > PATH_ROOT; node--) {
        struct total *parent = &totals.of[totals.paths.nodes[node].parent];
        if (totals.paths.nodes[node].kind == PATH_TEXT) {
            parent->records = node;
            totals.of[node].holds_records = true;
        }
        parent->holds_records |= totals.of[node].holds_records;
    }
    return totals;
}

static bool is_any(const struct totals *totals, uint32_t node)
{
    return totals->paths.nodes[node].kind == PATH_ELEMENT;
}

static bool is_sibling(const struct totals *totals, uint32_t node)
{
    return totals->of[totals->paths.nodes[node].parent].records && !totals->of[node].holds_records;
}

static bool is_sibling_but_no_header(const struct totals *totals, uint32_t node)
{
    const struct total *parent = &totals->of[totals->paths.nodes[node].parent];
    return is_sibling(totals, node) &&
           (node > parent->records || totals->of[node].count > MAX(parent->count, 1));
}

/* "way (344), relation (8)", which the caller frees; NULL if no element passes. */
static char *list_elements(const struct tally *tally,
                           bool (*passes)(const struct totals *, uint32_t))
{
    struct totals totals = totals_of(tally);
    struct tally by_name = {0};
    for (uint32_t node = 1; node < totals.paths.count; node++)
        if (totals.of[node].count && passes(&totals, node))
            tally_add(&by_name, "", totals.paths.nodes[node].step.data, totals.of[node].count);
    struct buf list = {0};
    for (size_t i = 0; i < MIN(by_name.count, NAMES_SHOWN); i++)
        buf_printf(&list, "%s%s (%" PRId64 ")", i ? ", " : "", by_name.entries[i].name,
                   by_name.entries[i].value);
    if (by_name.count > NAMES_SHOWN)
        buf_add_text(&list, " and more");
    tally_free(&by_name);
    path_tree_free(&totals.paths);
    free(totals.of);
    return list.len ? buf_take(&list) : NULL;
}

void census_explain(const struct tally *tally, const char *tags, struct error *err)
{
    char *list = list_elements(tally, is_any);
    error_set(err, ERR_BAD_INPUT, "no element matches -t %s", tags);
    if (list)
        error_hint(err, "The elements there are %s. Give one of them to -t, or pass --allow-empty.",
                   list);
    else
        error_hint(err, "The input has no elements at all, so it is empty or not XML. "
                        "If that is expected, pass --allow-empty.");
    free(list);
}

void census_warn(const struct tally *tally, bool spares_headers, struct warnings *warnings)
{
    char *list = list_elements(tally, spares_headers ? is_sibling_but_no_header : is_sibling);
    if (list)
        warnings_add(warnings, xasprintf("elements beside the records were left out: %s; name them "
                                         "in -t, or pass --allow-siblings",
                                         list));
    free(list);
}
