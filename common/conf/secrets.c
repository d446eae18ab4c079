#include "common/conf/secrets.h"

#include <ctype.h>

#include "common/base/buf.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

/* A bare "key" is not among them: Hadoop has a hundred properties about the keys of pairs. */
static const char *const marks[] = {"secret",     "password",  "passwd",        "passphrase",
                                    "credential", "accesskey", "apikey",        "privatekey",
                                    "accountkey", "signature", "encryptionkey", "authorization"};
static const char *const endings[] = {"token", "pass", "pwd"};

static bool suggests_secret(struct slice name)
{
    struct buf letters = {0};
    for (size_t i = 0; i < name.len; i++)
        if (isalpha((unsigned char)name.data[i]))
            buf_add_char(&letters, (char)tolower((unsigned char)name.data[i]));
    bool found = false;
    for (size_t i = 0; i < ARRAY_LEN(marks); i++)
        found |= strstr(buf_text(&letters), marks[i]) != NULL;
    for (size_t i = 0; i < ARRAY_LEN(endings); i++)
        found |= slice_ends_with(buf_slice(&letters), slice_of(endings[i]));
    buf_free(&letters);
    return found;
}

/* Of the value at the start of text, with its quotes. */
static size_t value_length(const char *text)
{
    const char *close = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
    return close ? (size_t)(close + 1 - text) : strcspn(text, " \t\r\n&");
}

/* The secret that the word at the start of `rest` introduces; empty if there is none. */
static struct slice secret_behind(struct slice word, const char *rest)
{
    if (slice_starts_with((struct slice){rest, strnlen(rest, 3)}, SLICE("://"))) {
        const char *user_end = rest + 3 + strcspn(rest + 3, ":/@ ,");
        /* S3's keys may hold slashes. */
        size_t len = *user_end == ':' ? strcspn(user_end + 1, "@ ,:") : 0;
        bool is_port = len && user_end[1 + strspn(user_end + 1, "0123456789")] == '/';
        return len && !is_port && user_end[1 + len] == '@' ? (struct slice){user_end + 1, len}
                                                           : SLICE("");
    }
    bool assigns = *rest == '=' || (*rest == ' ' && slice_starts_with(word, SLICE("-")));
    return assigns && suggests_secret(word) ? (struct slice){rest + 1, value_length(rest + 1)}
                                            : SLICE("");
}

char *secrets_mask(const char *name, const char *value)
{
    if (*value && suggests_secret(slice_of(name)))
        return xstrdup(SECRET_MASK);
    struct buf out = {0};
    while (*value) {
        struct slice word = {value, MAX(strspn(value, NAME_CHARACTERS), 1)};
        struct slice secret = secret_behind(word, value + word.len);
        buf_add(&out, secret.len ? slice_between(value, secret.data) : word);
        buf_add_text(&out, secret.len ? SECRET_MASK : "");
        value = secret.len ? secret.data + secret.len : value + word.len;
    }
    return buf_take(&out);
}
