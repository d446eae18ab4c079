#include "common/xpath/node_functions.h"

#include <strings.h>

#include "common/xml/namespaces.h"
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

static uint32_t innermost(const struct xml_index *ancestors)
{
    return ancestors->elements[0].after - 1;
}

static struct xpath_value element_or_none(struct xpath_run *run, uint8_t document)
{
    struct xpath_index in = xpath_index_of(run, document);
    struct xpath_list list = {0};
    if (in.xml)
        xpath_list_add(run, &list,
                       xpath_element_node(in, document == IN_ROOT ? 0 : innermost(in.xml)));
    return xpath_of_nodes(list.nodes);
}

struct xpath_value xpath_read_parent(const struct xpath_call *call)
{
    return element_or_none(call->run, IN_ANCESTORS);
}

struct xpath_value xpath_read_root(const struct xpath_call *call)
{
    return element_or_none(call->run, IN_ROOT);
}

typedef const struct xml_attribute *lookup(const struct xml_index *xml, uint32_t element,
                                           struct slice name);

/* The value of the attribute that `find` gives for node. What holds around a record holds in it. */
static bool inherited(struct xpath_run *run, const struct xpath_node *node, lookup *find,
                      struct slice *out)
{
    if (node->kind == XPATH_DOCUMENT || node->kind == XPATH_TOKEN || node->kind == XPATH_ABSENT)
        return false;
    const struct xml_index *xml = xpath_index_of(run, node->document).xml;
    const struct xml_attribute *attribute = find(xml, node->element, node->name);
    if (!attribute && node->document == IN_RECORD && (xml = run->record->ancestors))
        attribute = find(xml, innermost(xml), node->name);
    if (attribute)
        *out = xpath_decode(run, xml_attribute_value(xml, attribute), XML_ATTRIBUTE);
    return attribute;
}

static const struct xml_attribute *language_of(const struct xml_index *xml, uint32_t element,
                                               struct slice name)
{
    (void)name;
    return xml_inherited(xml, element, SLICE("xml:"), SLICE("lang"));
}

static struct slice namespace_of(struct xpath_run *run, const struct xpath_node *node)
{
    struct slice uri = SLICE("");
    bool has_prefix = xpath_local_name(node->name).len < node->name.len;
    if (node->kind != XPATH_ELEMENT && !(node->kind == XPATH_ATTRIBUTE && has_prefix))
        return uri;
    if (slice_starts_with(node->name, SLICE("xml:")))
        return SLICE("http://www.w3.org/XML/1998/namespace");
    inherited(run, node, xml_declaration_for, &uri);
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
    if (!context.count || !inherited(call->run, context.items, language_of, &language))
        return xpath_of_boolean(false);
    bool ends_there = language.len == wanted.len ||
                      (language.len > wanted.len && language.data[wanted.len] == '-');
    return xpath_of_boolean(
        ends_there && (!wanted.len || strncasecmp(language.data, wanted.data, wanted.len) == 0));
}
