#include "common/xpath/lexer.h"

#include "common/base/alloc.h"
#include "common/xpath/number.h"

static bool starts_name(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80);
}

static const char *skip_name_part(const char *at, const char *end)
{
    while (at < end && (starts_name(*at) || is_decimal_digit(*at) || *at == '-' || *at == '.'))
        at++;
    return at;
}

static const char *skip_name(const char *at, const char *end)
{
    at = skip_name_part(at, end);
    if (end - at < 2 || at[0] != ':')
        return at;
    if (at[1] == '*')
        return at + 2;
    return starts_name(at[1]) ? skip_name_part(at + 1, end) : at;
}

static const char *skip_symbol(const char *at, const char *end)
{
    static const char *const pairs[] = {"//", "::", "..", "!=", "<=", ">="};
    for (size_t i = 0; i < ARRAY_LEN(pairs); i++)
        if (slice_starts_with(slice_between(at, end), slice_of(pairs[i])))
            return at + 2;
    return at + 1;
}

static struct xpath_token token(enum xpath_token_kind kind, const char *start, const char *end)
{
    return (struct xpath_token){kind, slice_between(start, end)};
}

struct xpath_token xpath_token_at(const char *at, const char *end)
{
    while (at < end && is_blank(*at))
        at++;
    if (at == end)
        return token(TOKEN_END, at, end);
    if (starts_name(*at))
        return token(TOKEN_NAME, at, skip_name(at, end));
    if (*at == '$')
        return token(TOKEN_VARIABLE, at, skip_name(at + 1, end));
    if (*at == '"' || *at == '\'') {
        const char *close = memchr(at + 1, *at, (size_t)(end - at - 1));
        return close ? token(TOKEN_LITERAL, at, close + 1) : token(TOKEN_OPEN_LITERAL, at, end);
    }
    size_t digits = xpath_number_length(slice_between(at, end));
    return digits ? token(TOKEN_NUMBER, at, at + digits)
                  : token(TOKEN_SYMBOL, at, skip_symbol(at, end));
}
