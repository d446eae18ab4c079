/* lexer.h - the tokens of XPath 1.0. Whether `*` or `div` is an operator is the parser's to say. */
#pragma once

#include "common/base/slice.h"

enum xpath_token_kind {
    TOKEN_END,
    TOKEN_NAME,     /* name, p:name or p:* */
    TOKEN_VARIABLE, /* with its $ */
    TOKEN_LITERAL,  /* with its quotes */
    TOKEN_OPEN_LITERAL,
    TOKEN_NUMBER,
    TOKEN_SYMBOL, /* any other character, or one of // :: .. != <= >= */
};

struct xpath_token {
    enum xpath_token_kind kind;
    struct slice text;
};

/* The first token between at and end. */
struct xpath_token xpath_token_at(const char *at, const char *end);
