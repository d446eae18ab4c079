/* text_loop.h - the decoder's inner loops, over whichever block layer was included before. */
#pragma once

#include "common/xml/kernel.h"

/* The bytes that may not stand for themselves, apart from "&". */
ALWAYS_INLINE uint64_t odd_bytes(block b, enum xml_text_kind kind)
{
    switch (kind) {
    case XML_CONTENT:
        return block_any(b, '<', '\r', '\0');
    case XML_ATTRIBUTE:
        return block_below(b, '\r' + 1);
    case XML_LITERAL:
        return block_any(b, '\r', '\0', '\0');
    case XML_VERBATIM:
        break;
    }
    return block_eq(b, '\0');
}

ALWAYS_INLINE uint64_t references(block b, enum xml_text_kind kind)
{
    return kind == XML_CONTENT || kind == XML_ATTRIBUTE ? block_eq(b, '&') : 0;
}

static size_t plain_prefix(struct slice raw, enum xml_text_kind kind)
{
    for (size_t at = 0; at < raw.len; at += BLOCK_SIZE) {
        /* The zeros behind the last byte stop the search like any other odd byte. */
        block b = block_load_some(raw.data + at, raw.len - at);
        uint64_t stops = odd_bytes(b, kind) | references(b, kind) | block_high(b);
        if (stops)
            return at + first_bit(stops);
    }
    return raw.len;
}

/* The lead bytes of b that allow only some second bytes, and have another: overlong forms,
 * surrogates, and what lies past U+10FFFF. `next` is b moved on by one byte. */
ALWAYS_INLINE uint64_t bad_second_bytes(block b, block next)
{
    uint64_t below_90 = block_below(next, 0x90), below_a0 = block_below(next, 0xa0);
    return (block_eq(b, '\xe0') & below_a0) | (block_eq(b, '\xed') & ~below_a0) |
           (block_eq(b, '\xf0') & below_90) | (block_eq(b, '\xf4') & ~below_90) |
           ~block_below(b, 0xf5);
}

static bool is_utf8(struct slice text)
{
    uint64_t bad = 0, owed = 0; /* the continuation bytes that the block before still wants */
    for (size_t at = 0; at < text.len; at += BLOCK_SIZE) {
        block b = block_load_some(text.data + at, text.len - at);
        uint64_t high = block_high(b);
        if (!(high | owed))
            continue;
        /* Lead bytes of at least two, three and four; each is followed by that many, less one. */
        uint64_t two = ~block_below(b, 0xc0), three = ~block_below(b, 0xe0);
        uint64_t four = ~block_below(b, 0xf0);
        bad |= (owed | two << 1 | three << 2 | four << 3) ^ (high & ~two);
        bad |= two & block_below(b, 0xc2);
        owed = two >> 63 | three >> 62 | four >> 61;
        if (four | block_any(b, '\xe0', '\xed', '\xed'))
            bad |= bad_second_bytes(b, block_load_some(text.data + at + 1, text.len - at - 1));
    }
    return !(bad | owed);
}

#if BLOCK_CAN_PACK

/* The longest reference decoded here has 6 bytes, so one that starts in a stride ends in its block.
 */
enum { STRIDE = BLOCK_SIZE - 5 };

/* Decodes the usual references at `starts` all at once: each "&" becomes its character, and the
 * rest of the reference is added to *dropped. Returns the starts that are left. */
ALWAYS_INLINE uint64_t replace_references(block *b, uint64_t starts, uint64_t *dropped)
{
#define AT(distance, c) (block_eq(*b, c) >> (distance))
    uint64_t t = block_eq(*b, 't'), end = block_eq(*b, ';');
    uint64_t angles = starts & t >> 2 & end >> 3;
    uint64_t lt = angles & AT(1, 'l'), gt = angles & AT(1, 'g');
    uint64_t amp = starts & AT(1, 'a') & AT(2, 'm') & AT(3, 'p') & end >> 4;
    uint64_t quot = starts & AT(1, 'q') & AT(2, 'u') & AT(3, 'o') & t >> 4 & end >> 5;
    uint64_t line_feed = starts & AT(1, '#') & AT(2, 'x') & AT(3, 'A') & end >> 4;
#undef AT
    *b = block_replace(block_replace(*b, lt, '<'), gt, '>');
    *b = block_replace(block_replace(*b, quot, '"'), line_feed, '\n');
    /* References do not overlap, so multiplying lays a run of bits behind each. */
    *dropped |= (lt | gt) * 0x0e | (amp | line_feed) * 0x1e | quot * 0x3e;
    return starts & ~(lt | gt | amp | quot | line_feed);
}

/* Decodes from *in up to the end, or to a byte for xml_decode_special. */
ALWAYS_INLINE char *decode_run(const char **in, const char *end, enum xml_text_kind kind, char *out)
{
    uint64_t dropped = 0;
    for (const char *p = *in;; p += STRIDE, dropped >>= STRIDE) {
        block b = block_load_some(p, (size_t)(end - p));
        uint64_t stops = odd_bytes(b, kind); /* the zeros behind the end too */
        stops |= replace_references(&b, references(b, kind) & first_bytes(STRIDE), &dropped);
        stops &= first_bytes(STRIDE);
        if (UNLIKELY(stops)) {
            *in = p + first_bit(stops);
            return block_store_kept(out, b, (stops - 1) & ~stops & ~dropped);
        }
        out = block_store_kept(out, b, first_bytes(STRIDE) & ~dropped);
    }
}

#else

/* Decodes the usual reference at p, if it is one. Returns its length, or 0. */
ALWAYS_INLINE size_t replace_reference(const char *p, const char *end, char *out)
{
#define TRY(text, c)                                                                               \
    if (memcmp(p, text, sizeof(text) - 1) == 0)                                                    \
    return *out = (c), sizeof(text) - 1
    if (end - p < 6)
        return 0;
    TRY("&lt;", '<');
    TRY("&gt;", '>');
    TRY("&quot;", '"');
    TRY("&amp;", '&');
    TRY("&#xA;", '\n');
    return 0;
#undef TRY
}

/* Decodes from *in up to the end, or to a byte for xml_decode_special. */
ALWAYS_INLINE char *decode_run(const char **in, const char *end, enum xml_text_kind kind, char *out)
{
    for (const char *p = *in;;) {
        block b = block_load_some(p, (size_t)(end - p));
        block_store(out, b);
        uint64_t stops =
            odd_bytes(b, kind) | references(b, kind); /* the zeros behind the end too */
        size_t plain = stops ? first_bit(stops) : BLOCK_SIZE;
        p += plain;
        out += plain;
        if (stops) {
            size_t len = replace_reference(p, end, out);
            if (!len) {
                *in = p;
                return out;
            }
            p += len;
            out++;
        }
    }
}

#endif

ALWAYS_INLINE char *decode_as(struct xml_decoder *d, struct slice raw, enum xml_text_kind kind,
                              char *out, struct error *err)
{
    const char *in = raw.data, *end = in + raw.len;
    while (out && (out = decode_run(&in, end, kind, out), in != end))
        out = xml_decode_special(d, &in, end, kind, out, err);
    return out;
}

static char *decode(struct xml_decoder *d, struct slice raw, enum xml_text_kind kind, char *out,
                    struct error *err)
{
    /* With a constant kind, each copy of the loop has no test of it. */
    if (kind == XML_CONTENT)
        return decode_as(d, raw, XML_CONTENT, out, err);
    if (kind == XML_ATTRIBUTE)
        return decode_as(d, raw, XML_ATTRIBUTE, out, err);
    return decode_as(d, raw, XML_LITERAL, out, err);
}
