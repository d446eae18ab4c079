#include "common/xml/doctype.h"

#include <strings.h>

#include "common/xml/syntax.h"

bool xml_starts_doctype(struct slice text)
{
    /* Any letter case, since XHTML is often saved with HTML's "<!doctype html>". */
    struct slice opener = SLICE("<!DOCTYPE");
    return text.len >= opener.len && strncasecmp(text.data, opener.data, opener.len) == 0;
}

const char *xml_skip_doctype(struct slice text)
{
    const char *p = text.data + 1, *end = text.data + text.len;
    bool in_subset = false;
    while (p && p < end) {
        struct xml_section section;
        struct slice body;
        if (*p == '"' || *p == '\'') {
            const char *close = memchr(p + 1, *p, (size_t)(end - p - 1));
            p = close ? close + 1 : NULL;
        } else if (*p == '<' && xml_section_at(slice_between(p, end), &section)) {
            p = xml_skip_section(slice_between(p, end), section, &body);
        } else if (*p == '>' && !in_subset) {
            return p + 1;
        } else {
            in_subset = *p == '[' || (in_subset && *p != ']');
            p++;
        }
    }
    return NULL;
}
