/* children.h - the child nodes of an indexed element, in order: our parser's events.
 * Needs every child element in the index, so the element's filter must keep all. */
#pragma once

#include "common/xml/index.h"

enum xml_node_kind { XML_NODE_ELEMENT, XML_NODE_TEXT, XML_NODE_COMMENT, XML_NODE_INSTRUCTION };

struct xml_node {
    enum xml_node_kind kind;
    uint32_t element;    /* ELEMENT: its number */
    struct slice target; /* INSTRUCTION */
    /* TEXT: adjacent text and CDATA, to decode as XML_CONTENT; never empty once decoded.
     * COMMENT, INSTRUCTION: what it says, to decode as XML_LITERAL. */
    struct slice raw;
};

struct xml_children {
    const struct xml_index *index;
    uint32_t at, end, next_element;
};

struct xml_children xml_children_of(const struct xml_index *index, uint32_t element);
/* False after the last child. */
bool xml_children_next(struct xml_children *children, struct xml_node *out);
