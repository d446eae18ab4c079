#include "common/xpath/axes.h"

struct walk {
    struct xpath_run *run;
    struct xpath_index in;
    const struct xpath_step *step;
    struct xpath_list *out;
};

static bool passes(const struct xpath_step *step, const struct xpath_node *node)
{
    switch (step->test) {
    case TEST_NODE:
        return true;
    case TEST_TEXT:
        return node->kind == XPATH_TEXT;
    case TEST_COMMENT:
        return node->kind == XPATH_COMMENT;
    case TEST_INSTRUCTION:
        return node->kind == XPATH_INSTRUCTION &&
               (!step->name.data || slice_equal(node->name, step->name));
    default:
        return node->kind == (step->axis == AXIS_ATTRIBUTE ? XPATH_ATTRIBUTE : XPATH_ELEMENT) &&
               xpath_name_passes(step, node->name);
    }
}

static inline void offer(const struct walk *walk, struct xpath_node node)
{
    if (passes(walk->step, &node))
        xpath_list_add(walk->run, walk->out, node);
}

/* If not, the walk needs no look at the text between the elements. */
static bool wants_leaves(const struct xpath_step *step)
{
    return step->test >= TEST_NODE && !step->parents_only;
}

static inline void offer_element(const struct walk *walk, uint32_t number)
{
    if (walk->step->test >= TEST_NODE)
        offer(walk, xpath_element_node(walk->in, number));
    else if (xpath_name_passes(walk->step,
                               xml_element_name(walk->in.xml, &walk->in.xml->elements[number])))
        xpath_list_add(walk->run, walk->out, xpath_element_node(walk->in, number));
}

static void offer_child_nodes(const struct walk *walk, uint32_t parent)
{
    struct xml_children children = xml_children_of(walk->in.xml, parent);
    for (struct xml_node child; xml_children_next(&children, &child);)
        offer(walk, xpath_child_node(walk->in, parent, &child));
}

static void walk_child(const struct walk *walk, const struct xpath_node *node)
{
    const struct xml_element *elements = walk->in.xml->elements;
    if (node->kind == XPATH_DOCUMENT)
        offer_element(walk, 0);
    else if (node->kind == XPATH_ELEMENT && wants_leaves(walk->step))
        offer_child_nodes(walk, node->element);
    else if (node->kind == XPATH_ELEMENT)
        for (uint32_t e = node->element + 1; e < elements[node->element].after;
             e = elements[e].after)
            offer_element(walk, e);
}

static void walk_attribute(const struct walk *walk, const struct xpath_node *node)
{
    if (node->kind != XPATH_ELEMENT)
        return;
    const struct xml_element *element = &walk->in.xml->elements[node->element];
    for (uint32_t i = 0; i < element->attribute_count; i++) {
        struct xpath_node attribute = xpath_attribute_node(
            walk->in, node->element, &walk->in.xml->attributes[element->first_attribute + i]);
        if (passes(walk->step, &attribute) && !xml_declares_namespace(attribute.name))
            xpath_list_add(walk->run, walk->out, attribute);
    }
}

static void walk_self(const struct walk *walk, const struct xpath_node *node)
{
    offer(walk, *node);
}

static void walk_parent(const struct walk *walk, const struct xpath_node *node)
{
    struct xpath_node parent;
    if (xpath_parent_node(walk->in, node, &parent))
        offer(walk, parent);
}

static void walk_descendant(const struct walk *walk, const struct xpath_node *node)
{
    if (node->kind == XPATH_DOCUMENT)
        offer_element(walk, 0);
    else if (node->kind != XPATH_ELEMENT)
        return;
    uint32_t after = walk->in.xml->elements[node->element].after;
    if (!wants_leaves(walk->step)) {
        for (uint32_t e = node->element + 1; e < after; e++)
            offer_element(walk, e);
        return;
    }
    size_t first = walk->out->nodes.count;
    for (uint32_t e = node->element; e < after; e++)
        offer_child_nodes(walk, e);
    xpath_list_sort(walk->out, first);
}

static void walk_descendant_or_self(const struct walk *walk, const struct xpath_node *node)
{
    walk_self(walk, node);
    walk_descendant(walk, node);
}

static void (*const walks[AXIS_COUNT])(const struct walk *, const struct xpath_node *) = {
    [AXIS_CHILD] = walk_child,
    [AXIS_ATTRIBUTE] = walk_attribute,
    [AXIS_SELF] = walk_self,
    [AXIS_PARENT] = walk_parent,
    [AXIS_DESCENDANT] = walk_descendant,
    [AXIS_DESCENDANT_OR_SELF] = walk_descendant_or_self,
};

bool xpath_axis_is_indexed(enum xpath_axis axis)
{
    return walks[axis] != NULL;
}

void xpath_axis_collect(struct xpath_run *run, const struct xpath_step *step,
                        const struct xpath_node *node, struct xpath_list *out)
{
    walks[step->axis](&(struct walk){run, xpath_index_of(run, node->document), step, out}, node);
}
