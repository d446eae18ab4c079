#include "common/xpath/nodes.h"

struct xpath_node xpath_child_node(struct xpath_index in, uint32_t parent,
                                   const struct xml_node *child)
{
    if (child->kind == XML_NODE_ELEMENT)
        return xpath_element_node(in, child->element);
    struct xpath_node node = {.kind = child->kind == XML_NODE_TEXT ? XPATH_TEXT : XPATH_COMMENT,
                              .element = parent,
                              .place = (uint32_t)(child->raw.data - in.xml->data),
                              .document = in.document,
                              .text = child->raw};
    if (child->kind == XML_NODE_INSTRUCTION) {
        node.kind = XPATH_INSTRUCTION;
        node.name = child->target;
    }
    return node;
}

bool xpath_parent_node(struct xpath_index in, const struct xpath_node *node, struct xpath_node *out)
{
    uint32_t number = node->element;
    switch (node->kind) {
    case XPATH_DOCUMENT:
    case XPATH_TOKEN:
        return false;
    case XPATH_ABSENT:
        if (number)
            *out = number > 1 ? xpath_absent_node(number - 1) : xpath_element_node(in, 0);
        return number > 0;
    case XPATH_ELEMENT:
        *out = number ? xpath_element_node(in, in.xml->elements[number].parent)
                      : xpath_document_node(in);
        return true;
    default:
        *out = xpath_element_node(in, number);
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

static uint64_t rank(const struct xpath_node *node)
{
    return (uint64_t)(DOCUMENT_COUNT - node->document) << 32 | node->place;
}

static int by_rank(const void *a, const void *b)
{
    return (rank(a) > rank(b)) - (rank(a) < rank(b));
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
        ordered &= i == 0 || rank(&items[i - 1]) <= rank(&items[i]);
    }
    if (!ordered)
        qsort(items, count, sizeof *items, by_rank);
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++)
        if (rank(&items[i]) != rank(&items[distinct - 1]))
            items[distinct++] = items[i];
    list->nodes.count = first + distinct;
}
