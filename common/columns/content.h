/* content.h - what stands directly in an element. Its filter must keep all. */
#pragma once

#include "common/xml/index.h"

/* True if it has text of its own, beside any children, that is more than white space. */
bool content_has_text(const struct xml_index *xml, uint32_t element);

static inline bool content_has_children(const struct xml_index *xml, uint32_t element)
{
    return xml->elements[element].after > element + 1;
}
