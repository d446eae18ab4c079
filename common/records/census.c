#include "common/records/census.h"

#include <inttypes.h>

#include "common/base/buf.h"

#define NOTES_ELEMENTS ".input.elements"

enum { LONGEST_NAME = 64, NAMES_SHOWN = 12 };

void census_count(struct census *census, struct slice name)
{
    size_t known = census->names.count;
    if (name.len > LONGEST_NAME)
        return;
    size_t number = known < CENSUS_MAX_NAMES ? names_add(&census->names, name)
                                             : names_find(&census->names, name);
    if (number != NAMES_ABSENT)
        census->counts[number] = number == known ? 1 : census->counts[number] + 1;
}

void census_take(struct census *census, struct tally *tally)
{
    for (size_t i = 0; tally && i < census->names.count; i++)
        tally_add(tally, NOTES_ELEMENTS, census->names.items[i].data, census->counts[i]);
    names_free(&census->names);
}

void census_explain(const struct tally *tally, const char *tags, struct error *err)
{
    struct buf list = {0};
    size_t count = 0;
    for (size_t i = 0; i < tally->count; i++) {
        const struct tally_entry *entry = &tally->entries[i];
        if (strcmp(entry->group, NOTES_ELEMENTS) == 0 && count++ < NAMES_SHOWN)
            buf_printf(&list, "%s%s (%" PRId64 ")", count > 1 ? ", " : "", entry->name,
                       entry->value);
    }
    error_set(err, ERR_BAD_INPUT, "no element matches -t %s", tags);
    if (count)
        error_hint(err,
                   "The elements there are %s%s. Give one of them to -t, or pass --allow-empty.",
                   buf_text(&list), count > NAMES_SHOWN ? " and more" : "");
    else
        error_hint(err, "The input has no elements at all, so it is empty or not XML. "
                        "If that is expected, pass --allow-empty.");
    buf_free(&list);
}
