#include "common/xml/reference.h"

#include "common/base/alloc.h"
#include "common/xml/syntax.h"

enum { LAST_CHARACTER = 0x10ffff };

static unsigned digit_value(char c)
{
    if (c >= '0' && c <= '9')
        return (unsigned)(c - '0');
    c |= 0x20;
    return c >= 'a' && c <= 'f' ? (unsigned)(c - 'a' + 10) : 16;
}

static struct xml_reference read_number(const char *start, const char *end)
{
    const char *p = start + 2;
    unsigned base = p < end && *p == 'x' ? 16 : 10;
    const char *digits = p += base == 16;
    uint32_t value = 0;
    for (; p < end && digit_value(*p) < base; p++)
        value = MIN(value * base + digit_value(*p), LAST_CHARACTER + 1);
    if (p == digits || p == end || *p != ';')
        return (struct xml_reference){.kind = XML_REFERENCE_NONE, .end = start + 1};
    bool bad = value == 0 || value > LAST_CHARACTER || (value >= 0xd800 && value <= 0xdfff);
    return (struct xml_reference){.kind = bad ? XML_REFERENCE_BAD_NUMBER : XML_REFERENCE_CHARACTER,
                                  .end = p + 1,
                                  .character = value};
}

static char predefined(struct slice name)
{
    static const struct {
        char name[5], character;
    } known[] = {{"lt", '<'}, {"gt", '>'}, {"amp", '&'}, {"quot", '"'}, {"apos", '\''}};
    for (size_t i = 0; name.len < sizeof known[0].name && i < ARRAY_LEN(known); i++)
        if (known[i].name[0] == name.data[0] && slice_is(name, known[i].name))
            return known[i].character;
    return 0;
}

struct xml_reference xml_read_reference(const char *p, const char *end)
{
    if (p + 1 < end && p[1] == '#')
        return read_number(p, end);
    const char *close = p + 1;
    while (close < end && xml_continues_name(*close))
        close++;
    if (close == end || *close != ';' || !xml_starts_name(p[1]))
        return (struct xml_reference){.kind = XML_REFERENCE_NONE, .end = p + 1};
    struct slice name = slice_between(p + 1, close);
    char c = predefined(name);
    return (struct xml_reference){c ? XML_REFERENCE_CHARACTER : XML_REFERENCE_ENTITY, close + 1,
                                  (uint32_t)c, name};
}

char *xml_put_character(char *out, uint32_t character)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *out++ = (char)(leads[more] | character >> 6 * more);
    while (more--)
        *out++ = (char)(0x80 | (character >> 6 * more & 0x3f));
    return out;
}
