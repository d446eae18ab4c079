#include "common/records/place.h"

#include "common/base/message.h"

enum { BYTES_BEFORE = 160, BYTES_AFTER = 240, LINES = 3, LONGEST_CHARACTER = 4 };

/* Every fault of the input says "at byte N". Where that is its record's offset, its own follows. */
static bool named_offset(const char *text, uint64_t *offset)
{
    const struct slice first = SLICE("at byte "), further = SLICE(": at byte ");
    char *end = strstr(text, first.data);
    if (!end)
        return false;
    *offset = strtoull(end + first.len, &end, 10);
    while (slice_starts_with(slice_of(end), further))
        *offset = strtoull(end + further.len, &end, 10);
    return true;
}

static const char *next_character(const char *p, const char *end)
{
    for (int i = 1; i < LONGEST_CHARACTER && p < end && (*p & 0xc0) == 0x80; i++)
        p++;
    return p;
}

static const char *start_before(const char *at, const char *first)
{
    const char *start = at;
    for (int lines = 0; start > first && at - start < BYTES_BEFORE; start--)
        if (start[-1] == '\n' && lines++ == LINES)
            break;
    return next_character(start, at);
}

static const char *end_after(const char *at, const char *last)
{
    const char *end = at;
    for (int lines = 0; end < last && end - at < BYTES_AFTER; end++)
        if (*end == '\n' && lines++ == LINES)
            break;
    return next_character(end, last);
}

static void quote(const struct window *window, uint64_t count, Pb__Place *place)
{
    if (count < window->first || count > window_end_count(window))
        return;
    const char *at = window_at(window, count);
    place->before = bytes_of_slice(slice_between(start_before(at, window->data), at));
    place->after = bytes_of_slice(slice_between(at, end_after(at, window->end)));
}

Pb__Place *place_of_fault(const struct walk *walk, const struct error *err)
{
    Pb__Place place = PB__PLACE__INIT;
    if (err->kind != ERR_BAD_INPUT || walk->sink->failed || !named_offset(err->text, &place.offset))
        return NULL;
    place.file = (char *)walk->file.data;
    place.path = walk->input->path;
    /* An offset does not lead back into transcoded text. */
    place.is_exact = !walk->window.transcoder;
    quote(&walk->window, place.is_exact ? place.offset - walk->window.offset_base : walk->at,
          &place);
    return message_copy(&place);
}
