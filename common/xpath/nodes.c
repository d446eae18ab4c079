#include "common/xpath/nodes.h"

struct xpath_node xpath_child_node(const struct xml_index *xml, uint32_t parent,
                                   const struct xml_node *child)
{
    if (child->kind == XML_NODE_ELEMENT)
        return xpath_element_node(xml, child->element);
    struct xpath_node node = {.kind = child->kind == XML_NODE_TEXT ? XPATH_TEXT : XPATH_COMMENT,
                              .element = parent,
                              .place = (uint32_t)(child->raw.data - xml->data),
                              .text = child->raw};
    if (child->kind == XML_NODE_INSTRUCTION) {
        node.kind = XPATH_INSTRUCTION;
        node.name = child->target;
    }
    return node;
}

bool xpath_parent_node(const struct xml_index *xml, const struct xpath_node *node,
                       struct xpath_node *out)
{
    uint32_t number = node->element;
    switch (node->kind) {
    case XPATH_DOCUMENT:
    case XPATH_TOKEN:
        return false;
    case XPATH_ABSENT:
        if (number)
            *out = number > 1 ? xpath_absent_node(number - 1) : xpath_element_node(xml, 0);
        return number > 0;
    case XPATH_ELEMENT:
        *out = number ? xpath_element_node(xml, xml->elements[number].parent)
                      : xpath_document_node(xml);
        return true;
    default:
        *out = xpath_element_node(xml, number);
        return true;
    }
}

struct slice xpath_local_name(struct slice name)
{
    const char *colon = name.len ? memrchr(name.data, ':', name.len) : NULL;
    return colon ? slice_between(colon + 1, name.data + name.len) : name;
}

void xpath_list_grow(struct xpath_run *run, struct xpath_list *list)
{
    list->capacity = MAX(list->capacity * 2, 4);
    struct xpath_node *items = arena_alloc(&run->scratch, list->capacity * sizeof *items);
    if (list->nodes.count)
        memcpy(items, list->nodes.items, list->nodes.count * sizeof *items);
    list->nodes.items = items;
}

void xpath_list_add_all(struct xpath_run *run, struct xpath_list *list, struct xpath_nodes nodes)
{
    for (size_t i = 0; i < nodes.count; i++)
        xpath_list_add(run, list, nodes.items[i]);
}

static int by_place(const void *a, const void *b)
{
    const struct xpath_node *left = a, *right = b;
    return (left->place > right->place) - (left->place < right->place);
}

void xpath_list_sort(struct xpath_list *list, size_t first)
{
    size_t count = list->nodes.count - first;
    if (count < 2)
        return;
    struct xpath_node *items = list->nodes.items + first;
    bool ordered = true;
    for (size_t i = 0; i < count; i++) {
        if (items[i].kind == XPATH_TOKEN)
            return;
        ordered &= i == 0 || items[i - 1].place <= items[i].place;
    }
    if (!ordered)
        qsort(items, count, sizeof *items, by_place);
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++)
        if (items[i].place != items[distinct - 1].place)
            items[distinct++] = items[i];
    list->nodes.count = first + distinct;
}
