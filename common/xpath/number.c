#include "common/xpath/number.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

static size_t skip_digits(struct slice text, size_t at)
{
    while (at < text.len && is_decimal_digit(text.data[at]))
        at++;
    return at;
}

static size_t skip_exponent(struct slice text, size_t at)
{
    if (at + 1 >= text.len || (text.data[at] != 'e' && text.data[at] != 'E'))
        return at;
    size_t digits = at + 1 + (text.data[at + 1] == '-' || text.data[at + 1] == '+');
    size_t end = skip_digits(text, digits);
    return end > digits ? end : at;
}

size_t xpath_number_length(struct slice text)
{
    size_t at = skip_digits(text, 0);
    bool has_point = at < text.len && text.data[at] == '.';
    if (has_point)
        at = skip_digits(text, at + 1);
    return at > has_point ? skip_exponent(text, at) : 0;
}

/* So few digits and their power of ten are both exact doubles, so one division rounds correctly. */
static bool parse_short(struct slice text, double *out)
{
    if (text.len > DBL_DIG)
        return false;
    int64_t digits = 0, scale = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (is_decimal_digit(text.data[i])) {
            digits = digits * 10 + (text.data[i] - '0');
            scale *= 10;
        } else if (text.data[i] == '.') {
            scale = 1;
        } else {
            return false;
        }
    }
    *out = scale ? (double)digits / (double)scale : (double)digits;
    return true;
}

static double parse_long(struct slice text)
{
    char small[64];
    char *copy = text.len < sizeof small ? small : xmalloc(text.len + 1);
    memcpy(copy, text.data, text.len);
    copy[text.len] = '\0';
    locale_t plain = must_alloc(newlocale(LC_ALL_MASK, "C", NULL));
    double number = strtod_l(copy, NULL, plain);
    freelocale(plain);
    if (copy != small)
        free(copy);
    return number;
}

double xpath_number_parse(struct slice text)
{
    text = slice_trim(text);
    bool negative = text.len && text.data[0] == '-';
    if (negative)
        text = (struct slice){text.data + 1, text.len - 1};
    if (!text.len || xpath_number_length(text) != text.len)
        return NAN;
    double number;
    if (!parse_short(text, &number))
        number = parse_long(text);
    return negative ? -number : number;
}

struct decimal {
    char digits[DBL_DECIMAL_DIG];
    int count;
    int point; /* how many digits stand before the decimal point */
};

static struct decimal shortest_decimal(double positive)
{
    char text[40];
    for (int digits = isnormal(positive) ? DBL_DIG : 1; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*e", digits - 1, positive);
        if (strtod(text, NULL) == positive)
            break;
    }
    struct decimal decimal = {0};
    const char *at = text;
    for (; *at != 'e'; at++)
        if (is_decimal_digit(*at))
            decimal.digits[decimal.count++] = *at;
    while (decimal.count > 1 && decimal.digits[decimal.count - 1] == '0')
        decimal.count--;
    decimal.point = (int)strtol(at + 1, NULL, 10) + 1;
    return decimal;
}

struct slice xpath_number_format(double number, struct arena *arena)
{
    if (isnan(number))
        return SLICE("NaN");
    if (isinf(number))
        return number > 0 ? SLICE("Infinity") : SLICE("-Infinity");
    struct decimal decimal = shortest_decimal(fabs(number));
    int first = MIN(0, decimal.point - 1), end = MAX(decimal.count, decimal.point);
    char *start = arena_alloc(arena, (size_t)(end - first) + 2), *at = start;
    if (number < 0)
        *at++ = '-';
    for (int i = first; i < end; i++) {
        if (i == decimal.point)
            *at++ = '.';
        *at++ = i >= 0 && i < decimal.count ? decimal.digits[i] : '0';
    }
    return slice_between(start, at);
}

double xpath_number_round(double number)
{
    double below = floor(number);
    return copysign(number - below >= 0.5 ? below + 1 : below, number);
}
