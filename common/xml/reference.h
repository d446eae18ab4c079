/* reference.h - the syntax of "&...;", and the references that need no declaration. */
#pragma once

#include <stdint.h>

#include "common/base/slice.h"

enum xml_reference_kind {
    XML_REFERENCE_CHARACTER, /* numeric, or one of the five predefined */
    XML_REFERENCE_ENTITY,
    XML_REFERENCE_BAD_NUMBER, /* NUL, a surrogate, or past U+10FFFF */
    XML_REFERENCE_NONE,       /* a bare "&" */
};

struct xml_reference {
    enum xml_reference_kind kind;
    const char *end;    /* behind the ";", or behind a bare "&" */
    uint32_t character; /* CHARACTER */
    struct slice name;  /* ENTITY */
};

/* p is at "&". */
struct xml_reference xml_read_reference(const char *p, const char *end);
/* Writes a character as UTF-8, and returns the end of it. */
char *xml_put_character(char *out, uint32_t character);
