#include "common/records/bad_record.h"

#include <inttypes.h>
#include <openssl/evp.h>

#include "common/xml/decoder.h"

/* Returns false if text is not UTF-8. */
static bool add_string(struct slice text, struct buf *out)
{
    bool is_exact = true;
    buf_add_char(out, '"');
    for (size_t at = 0, len; at < text.len; at += MAX(len, 1)) {
        char c = text.data[at];
        len = xml_character_length((struct slice){text.data + at, text.len - at});
        is_exact &= len > 0;
        if (len == 0)
            buf_add_text(out, "\xef\xbf\xbd");
        else if (c == '"' || c == '\\' || c == '\n')
            buf_add(out, (struct slice){(char[]){'\\', (char)(c == '\n' ? 'n' : c)}, 2});
        else if ((unsigned char)c < ' ')
            buf_printf(out, "\\u%04x", c);
        else
            buf_add(out, (struct slice){text.data + at, len});
    }
    buf_add_char(out, '"');
    return is_exact;
}

static void add_base64(struct slice text, struct buf *out)
{
    enum { PIECE = 3 * 4096 };
    for (size_t at = 0; at < text.len; at += PIECE) {
        unsigned char *room = (unsigned char *)buf_reserve(out, 2 * PIECE);
        out->len += (size_t)EVP_EncodeBlock(room, (const unsigned char *)text.data + at,
                                            (int)MIN(text.len - at, PIECE));
    }
}

void bad_record_write(struct slice file, uint64_t offset, const char *reason,
                      const struct charset *charset, struct slice stored, struct buf *out)
{
    buf_add_text(out, "{\"file\":");
    add_string(file, out);
    buf_printf(out, ",\"offset\":%" PRIu64 ",\"reason\":", offset);
    add_string(slice_of(reason), out);
    buf_add_text(out, ",\"record\":");
    struct buf converted = {0};
    if (!add_string(charset_to_utf8(charset, stored, &converted), out)) {
        buf_add_text(out, ",\"record_base64\":\"");
        add_base64(stored, out);
        buf_add_char(out, '"');
    }
    buf_free(&converted);
    buf_add_text(out, "}\n");
}
