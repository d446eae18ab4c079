#include "common/records/header.h"

#include "common/records/ancestors.h"
#include "common/records/walk.h"
#include "common/xml/scanner.h"

static void restart(struct header *header, uint64_t root_offset)
{
    header->root_offset = root_offset;
    header->text.len = header->whole_len = 0;
}

void header_start(struct walk *walk, bool is_wanted)
{
    struct header *header = &walk->header;
    header->is_open = is_wanted && walk->task->split->start == 0;
    if (header->is_open) {
        restart(header, 0);
        header->passed = walk->at;
    }
}

static void add_up_to(struct walk *walk, const char *end)
{
    struct header *header = &walk->header;
    uint64_t count = window_count(&walk->window, end);
    if (count <= header->passed)
        return;
    struct slice stored = slice_between(window_at(&walk->window, header->passed), end);
    buf_add(&header->text, charset_to_utf8(&walk->charset, stored, &header->converted));
    header->passed = count;
}

void header_pass_text(struct walk *walk, const char *end)
{
    walk->header.is_open = window_offset(&walk->window, walk->at) <= HEAD_SIZE;
    add_up_to(walk, end);
}

void header_pass_token(struct walk *walk, const struct ancestors *ancestors,
                       const struct xml_token *token)
{
    struct header *header = &walk->header;
    struct window *window = &walk->window;
    header->is_open = window_offset(window, window_count(window, token->end)) <= HEAD_SIZE;
    if (!header->is_open)
        return;
    add_up_to(walk, token->end);
    if (ancestors->count == 1 && token->kind == XML_START_TAG)
        restart(header, ancestors->items[0].offset);
    else if (ancestors->count == 1)
        header->whole_len = header->text.len;
}

void header_free(struct header *header)
{
    buf_free(&header->text);
    buf_free(&header->converted);
}
