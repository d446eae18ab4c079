#include "common/xpath/node_functions.h"

#include <strings.h>

#include "common/xpath/nodes.h"

static struct slice first_name(const struct xpath_call *call)
{
    struct xpath_nodes nodes = call->args[0].nodes;
    if (!nodes.count || !nodes.items->name.len)
        return SLICE("");
    return xpath_decode(call->run, nodes.items->name, XML_VERBATIM);
}

struct xpath_value xpath_call_name(const struct xpath_call *call)
{
    return xpath_of_string(first_name(call));
}

struct xpath_value xpath_call_local_name(const struct xpath_call *call)
{
    return xpath_of_string(xpath_local_name(first_name(call)));
}

/* The value of the nearest attribute with this name, on node or above it. */
static bool inherited(struct xpath_run *run, struct xpath_node node, struct slice name,
                      struct slice *out)
{
    const struct xml_index *xml = run->xml;
    do {
        if (node.kind != XPATH_ELEMENT)
            continue;
        const struct xml_element *element = &xml->elements[node.element];
        for (uint32_t i = 0; i < element->attribute_count; i++) {
            const struct xml_attribute *attribute = &xml->attributes[element->first_attribute + i];
            if (slice_equal(xml_attribute_name(xml, attribute), name)) {
                *out = xpath_decode(run, xml_attribute_value(xml, attribute), XML_ATTRIBUTE);
                return true;
            }
        }
    } while (xpath_parent_node(xml, &node, &node));
    return false;
}

static struct slice namespace_of(struct xpath_run *run, const struct xpath_node *node)
{
    struct slice uri = SLICE("");
    size_t prefix_len = node->name.len - xpath_local_name(node->name).len; /* with its colon */
    if (node->kind != XPATH_ELEMENT && !(node->kind == XPATH_ATTRIBUTE && prefix_len))
        return uri;
    if (slice_starts_with(node->name, SLICE("xml:")))
        return SLICE("http://www.w3.org/XML/1998/namespace");
    buf_add_text(&run->text, prefix_len ? "xmlns:" : "xmlns");
    buf_add(&run->text, (struct slice){node->name.data, prefix_len ? prefix_len - 1 : 0});
    inherited(run, *node, xpath_take_text(run), &uri);
    return uri;
}

struct xpath_value xpath_call_namespace_uri(const struct xpath_call *call)
{
    struct xpath_nodes nodes = call->args[0].nodes;
    return xpath_of_string(nodes.count ? namespace_of(call->run, nodes.items) : SLICE(""));
}

struct xpath_value xpath_call_lang(const struct xpath_call *call)
{
    struct slice wanted = call->args[0].string, language;
    struct xpath_nodes context = call->args[1].nodes;
    if (!context.count || !inherited(call->run, *context.items, SLICE("xml:lang"), &language))
        return xpath_of_boolean(false);
    bool ends_there = language.len == wanted.len ||
                      (language.len > wanted.len && language.data[wanted.len] == '-');
    return xpath_of_boolean(
        ends_there && (!wanted.len || strncasecmp(language.data, wanted.data, wanted.len) == 0));
}
