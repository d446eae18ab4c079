/* parser.h - indexes one element that is already in memory. One thread for each parser. */
#pragma once

#include "common/base/error.h"
#include "common/xml/filter.h"
#include "common/xml/index.h"

struct xml_parser;

struct xml_parser *xml_parser_new(size_t max_depth);
/* Copies text, which is UTF-8 and starts with the element's tag. The index lasts until the next
 * call. Returns NULL if the element is not well formed. */
const struct xml_index *xml_parser_parse(struct xml_parser *parser, struct slice text,
                                         const struct xml_filter *filter, struct error *err);
/* The decoder of its indexes, which the parser owns. */
struct xml_decoder *xml_parser_decoder(const struct xml_parser *parser);
void xml_parser_free(struct xml_parser *parser); /* accepts NULL */
