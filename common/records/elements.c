/* Records that are XML elements: -t. */
#include <inttypes.h>
#include <stdio.h>

#include "common/records/census.h"
#include "common/records/prolog.h"
#include "common/records/tags.h"
#include "common/records/walk.h"
#include "common/xml/decoder.h"
#include "common/xml/expand.h"
#include "common/xml/parser.h"
#include "common/xml/reference.h"
#include "common/xml/scanner.h"

enum { SHOWN_NAME_MAX = 100, LONGEST_REFERENCE = 1024 };
#define NAME_ARGS(name) (int)MIN((name).len, SHOWN_NAME_MAX), (name).data

/* What one step of the scan leads to, besides -1. */
enum { STEP_DONE, STEP_ON };

struct elements {
    struct finder finder;
    const struct record_needs *needs;
    size_t max_depth;
    struct tags tags;
    struct xml_scanner *scanner;
    struct xml_parser *parser; /* for records that must be rewritten first */
    struct xml_decoder *decoder;
    struct buf name, converted, expanded, closed_tag;

    /* Of the split being read. */
    struct walk *walk;
    uint64_t at; /* behind the last thing scanned; never inside a record */
    struct ancestors ancestors;
    struct prolog prolog;
    struct census census;
};

static bool is_chosen(const struct conf *conf)
{
    return conf_get(conf, "elementName");
}

static void destroy(struct finder *finder)
{
    struct elements *e = (struct elements *)finder;
    tags_free(&e->tags);
    xml_scanner_free(e->scanner);
    xml_parser_free(e->parser);
    buf_free(&e->name);
    buf_free(&e->converted);
    buf_free(&e->expanded);
    buf_free(&e->closed_tag);
    ancestors_free(&e->ancestors);
    prolog_free(&e->prolog);
    free(e);
}

static struct finder *create(const struct conf *conf, const struct input_options *options,
                             const struct record_needs *needs, struct error *err)
{
    struct elements *e = xcalloc(1, sizeof *e);
    e->finder.kind = &element_records;
    e->needs = needs;
    e->max_depth = (size_t)options->max_depth;
    e->scanner = xml_scanner_new(e->max_depth);
    e->parser = xml_parser_new(e->max_depth);
    e->decoder = xml_parser_decoder(e->parser);
    if (tags_parse(&e->tags, conf_get(conf, "elementName"), err) == 0)
        return &e->finder;
    destroy(&e->finder);
    return NULL;
}

static size_t guess(const struct finder *finder, struct slice text, size_t limit, bool is_last)
{
    return tags_guess(&((const struct elements *)finder)->tags, text, limit, is_last);
}

static uint64_t offset_of(const struct elements *e, const char *p)
{
    return window_offset(&e->walk->window, window_count(&e->walk->window, p));
}

/* An unconfirmed split does not know how deep it lies, so it keeps to half of the limit. */
static size_t most_assumed_ancestors(const struct elements *e)
{
    return e->max_depth / 2;
}

static size_t levels_left(const struct elements *e)
{
    const struct ancestors *a = &e->ancestors;
    size_t unknown = e->walk->task->confirmed ? a->inherited : most_assumed_ancestors(e);
    return e->max_depth - MIN(e->max_depth, unknown + a->count - a->inherited);
}

static int finish(struct elements *e, const char *unfinished, struct error *err)
{
    char text[2 * SHOWN_NAME_MAX];
    const struct ancestors *a = &e->ancestors;
    if (!unfinished && a->count && e->walk->task->confirmed) {
        snprintf(text, sizeof text, "the element <%.*s> that opens at byte %" PRIu64,
                 NAME_ARGS(ancestors_name(a, a->count - 1)), a->items[a->count - 1].offset);
        unfinished = text;
    }
    return walk_end(e->walk, unfinished, err);
}

/* Reads on from e->at. `what` is NULL, or names the unfinished thing that starts there. */
static int read_more(struct elements *e, const char *what, struct error *err)
{
    int more = walk_more(e->walk, e->at, err);
    xml_scanner_set_end(e->scanner, e->walk->window.end);
    if (more)
        return more < 0 ? -1 : STEP_ON;
    char text[SHOWN_NAME_MAX];
    if (what)
        snprintf(text, sizeof text, "%s that starts at byte %" PRIu64, what,
                 window_offset(&e->walk->window, e->at));
    return finish(e, what ? text : NULL, err);
}

static int parse_again(struct elements *e, struct slice text, struct record *record,
                       struct error *err)
{
    record->xml = xml_parser_parse(e->parser, text, e->needs->filter, err);
    return record->xml ? 0 : -1;
}

/* Indexes the record anew where its text in the file is not UTF-8, or the DTD adds to it. */
static int complete(struct elements *e, struct record *record, struct error *err)
{
    struct xml_subsets subsets = e->prolog.subsets;
    uint64_t ratio = (uint64_t)e->walk->options->max_entity_ratio;
    int expanded = xml_expand_entities(subsets, record->raw, ratio, &e->expanded, err);
    struct slice text = expanded ? buf_slice(&e->expanded) : record->raw;
    if (expanded < 0 || (text.data != record->xml->data && parse_again(e, text, record, err) < 0))
        return -1;
    int edited =
        xml_apply_attribute_rules(subsets, record->xml, text.len, ratio, &e->expanded, err);
    return edited > 0 ? parse_again(e, buf_slice(&e->expanded), record, err) : edited;
}

static int put_record(struct elements *e, struct slice stored, struct slice key, struct error *err)
{
    struct walk *walk = e->walk;
    struct xml_index index = xml_scanner_index(e->scanner, e->decoder);
    struct record record = {.key = key, .xml = &index};
    walk_place_record(walk, e->at, &record);
    record.raw = charset_to_utf8(&walk->charset, stored, &e->converted);
    if (UNLIKELY(record.raw.data != index.data || prolog_adds_to_records(&e->prolog)) &&
        complete(e, &record, err) < 0)
        return error_wrap(err, "record at byte %" PRIu64, record.offset);
    struct slice in_file = walk->window.transcoder ? SLICE("") : stored;
    xml_decoder_begin(e->decoder, (struct xml_origin){in_file, record.offset, walk->charset.name});
    return walk_put(walk, &record, err);
}

static int put_start_tag(struct elements *e, const struct xml_token *token, struct slice key,
                         struct error *err)
{
    e->closed_tag.len = 0;
    buf_add(&e->closed_tag, slice_between(token->start, token->end));
    if (token->kind == XML_START_TAG)
        buf_printf(&e->closed_tag, "</%.*s>", SLICE_ARGS(token->name));
    return put_record(e, buf_slice(&e->closed_tag), key, err);
}

static int open_element(struct elements *e, const struct xml_token *token, struct slice name,
                        struct error *err)
{
    if (levels_left(e) == 0) {
        xml_refuse_depth(e->scanner, err);
        return error_wrap(err, "at byte %" PRIu64, offset_of(e, token->start));
    }
    if (e->walk->records == 0)
        census_count(&e->census, name);
    if (token->kind == XML_START_TAG)
        ancestors_open(&e->ancestors, name, offset_of(e, token->start));
    return 0;
}

static int close_element(struct elements *e, const struct xml_token *token, struct error *err)
{
    struct ancestors *a = &e->ancestors;
    struct slice name = charset_to_utf8(&e->walk->charset, token->name, &e->name);
    bool is_unknown = a->count == a->inherited && !e->walk->task->confirmed;
    if (is_unknown ? a->closed_count < most_assumed_ancestors(e)
                   : a->count && slice_equal(name, ancestors_name(a, a->count - 1))) {
        ancestors_close(a, name);
        return 0;
    }
    if (a->count)
        error_set(err, ERR_BAD_INPUT,
                  "the end tag </%.*s> does not match the open <%.*s> at byte %" PRIu64,
                  NAME_ARGS(name), NAME_ARGS(ancestors_name(a, a->count - 1)),
                  a->items[a->count - 1].offset);
    else
        error_set(err, ERR_BAD_INPUT, "the end tag </%.*s> closes nothing", NAME_ARGS(name));
    error_hint(err, "Look for a missing or misspelled tag there.");
    return error_wrap(err, "at byte %" PRIu64, offset_of(e, token->start));
}

/* Acts on a whole token outside records, or on a record. */
static int take(struct elements *e, const struct xml_token *token, const struct tag *tag,
                struct slice name, struct error *err)
{
    struct slice text = slice_between(token->start, token->end);
    switch (token->kind) {
    case XML_ELEMENT:
        return put_record(e, text, tag_key(tag, name), err);
    case XML_START_TAG:
    case XML_EMPTY_TAG:
        if (tag && put_start_tag(e, token, tag_key(tag, name), err) < 0)
            return -1;
        return open_element(e, token, name, err);
    case XML_END_TAG:
        return close_element(e, token, err);
    case XML_DECLARATION:
        return prolog_declare(&e->prolog, e->walk, text, err);
    case XML_DOCTYPE:
        return prolog_set_doctype(&e->prolog, e->walk, text, err);
    case XML_MALFORMED:
        return -1;
    case XML_IGNORED:
    case XML_INCOMPLETE:
        break;
    }
    return 0;
}

static int locate_fault(struct elements *e, const struct xml_token *token, bool is_record,
                        struct error *err)
{
    uint64_t start = offset_of(e, token->start);
    error_wrap(err, "at byte %" PRIu64, offset_of(e, token->end));
    return is_record ? error_wrap(err, "record at byte %" PRIu64, start) : -1;
}

/* Scans the markup at e->at, and a whole record if it starts one. */
static int scan(struct elements *e, struct error *err)
{
    struct walk *walk = e->walk;
    struct xml_token token;
    struct slice name = {0};
    const struct tag *tag = NULL;
    xml_scan_token(e->scanner, window_at(&walk->window, e->at), &token, err);
    if (token.name.len && token.kind != XML_END_TAG) {
        name = charset_to_utf8(&walk->charset, token.name, &e->name);
        tag = tags_match(&e->tags, name, &e->ancestors);
    }
    bool is_record = tag && !tag->start_only;
    if (UNLIKELY(is_record && walk->head_only))
        return walk_exit(walk, e->at);
    if (is_record && (token.kind == XML_START_TAG || token.kind == XML_EMPTY_TAG))
        xml_scan_element(e->scanner, e->needs->filter, levels_left(e), &token, err);

    const char *what = is_record ? "the record" : "the markup";
    size_t len = (size_t)(token.end - token.start);
    if (UNLIKELY(len > walk->options->max_record_size))
        return walk_refuse_size(walk, e->at, what, err);
    if (UNLIKELY(token.kind == XML_INCOMPLETE))
        return read_more(e, what, err);
    if (UNLIKELY(token.kind == XML_MALFORMED))
        return locate_fault(e, &token, is_record, err);
    if (take(e, &token, tag, name, err) < 0)
        return -1;
    e->at += len;
    return STEP_ON;
}

/* Text between records is not read, but an entity there could hold records, which must not be lost
 * in silence. */
static int check_reference(struct elements *e, struct error *err)
{
    struct window *window = &e->walk->window;
    window_reach(window, e->at, e->at + LONGEST_REFERENCE);
    xml_scanner_set_end(e->scanner, window->end);
    const char *p = window_at(window, e->at++);
    const char *end = xml_read_reference(p, p + MIN(window->end - p, LONGEST_REFERENCE)).end;
    struct slice text = charset_to_utf8(&e->walk->charset, slice_between(p, end), &e->converted);
    uint64_t ratio = (uint64_t)e->walk->options->max_entity_ratio;
    int expanded = xml_expand_entities(e->prolog.subsets, text, ratio, &e->expanded, err);
    if (expanded > 0 && strchr(buf_text(&e->expanded), '<')) {
        error_set(err, ERR_BAD_INPUT, "the entity %.*s holds markup, outside any record",
                  SLICE_ARGS(text));
        expanded = error_hint(err, "Put its text in its place, as xmllint --noent does.");
    }
    return expanded < 0 ? error_wrap(err, "at byte %" PRIu64, offset_of(e, p)) : STEP_ON;
}

static const char *next_markup(const struct elements *e)
{
    const char *from = window_at(&e->walk->window, e->at);
    return UNLIKELY(prolog_has_structure(&e->prolog)) ? from + strcspn(from, "<&")
                                                      : xml_scan_to_markup(e->scanner, from);
}

static int step(struct elements *e, struct error *err)
{
    struct walk *walk = e->walk;
    const struct window *window = &walk->window;
    uint64_t end = window_end_count(window);
    uint64_t markup = window_count(window, next_markup(e));
    if (UNLIKELY(markup >= walk->watch)) {
        if (walk->stop == WALK_NOWHERE) {
            walk_find_stop(walk, e->at);
            xml_scanner_set_end(e->scanner, window->end);
            return STEP_ON;
        }
        /* Any byte between records is a boundary. The end of the file is left for finish(). */
        uint64_t exit = e->at <= walk->stop ? walk->stop : markup;
        if (exit < end)
            return walk_exit(walk, exit);
    }
    e->at = markup;
    if (markup == end)
        return read_more(e, NULL, err);
    return *window_at(window, markup) == '&' ? check_reference(e, err) : scan(e, err);
}

static int read_split(struct finder *finder, struct walk *walk, struct error *err)
{
    struct elements *e = (struct elements *)finder;
    e->walk = walk;
    e->at = walk->entry;
    ancestors_start(&e->ancestors, walk->context);
    xml_scanner_set_end(e->scanner, walk->window.end);
    int rc = prolog_start(&e->prolog, walk, err) < 0 ? -1 : STEP_ON;
    while (rc == STEP_ON)
        rc = step(e, err);
    census_take(&e->census, walk->records ? NULL : walk->tally);
    xml_decoder_take_notes(e->decoder, walk->tally);
    return rc;
}

static void describe(struct finder *finder, const struct walk *walk, Pb__Effect *effect,
                     Pb__Assumptions *assumed)
{
    struct elements *e = (struct elements *)finder;
    ancestors_describe(&e->ancestors, walk->entry_offset, effect);
    prolog_describe(&e->prolog, walk, effect, assumed);
    assumed->has_ancestor_names = e->tags.have_paths;
    assumed->ancestor_names = ancestors_digest(walk->context, false);
    assumed->has_most_ancestors = true;
    assumed->most_ancestors = (uint32_t)most_assumed_ancestors(e);
    assumed->has_all_closed = assumed->all_closed = walk->exit == WALK_NOWHERE;
}

static void explain_empty(const struct finder *finder, const struct tally *tally, struct error *err)
{
    census_explain(tally, ((const struct elements *)finder)->tags.text, err);
}

const struct record_kind element_records = {
    .option = "-t",
    .is_chosen = is_chosen,
    .create = create,
    .destroy = destroy,
    .guess = guess,
    .read = read_split,
    .describe = describe,
    .explain_empty = explain_empty,
};
