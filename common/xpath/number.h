/* number.h - between text and XPath's numbers, in no locale. */
#pragma once

#include "common/base/arena.h"

static inline bool is_decimal_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The length of the unsigned number that text starts with (12, 1.5, .5, 1e-3), or 0. */
size_t xpath_number_length(struct slice text);
/* Correctly rounded. NaN unless text is a number, with an optional minus and blanks around it. */
double xpath_number_parse(struct slice text);
/* The fewest digits that read back as number, with no exponent. */
struct slice xpath_number_format(double number, struct arena *arena);
/* To the nearest whole number; a half goes up. */
double xpath_number_round(double number);
