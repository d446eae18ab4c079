#include "common/xpath/tree.h"

#include <assert.h>
#include <libxml/parserInternals.h>

#include "common/xpath/nodes.h"

struct tree_node {
    union { /* libxml2 itself reads both as an xmlNode, whose first fields they share */
        xmlNode node;
        xmlAttr attribute;
    };
    struct xpath_node source;
};

struct xpath_tree {
    xmlDoc document; /* first, so that it leads to the tree */
    struct xpath_run *run;
    struct xpath_index in;
    uint64_t serial; /* of the record that it was built for */
    intptr_t element_count;
    struct tree_node **nodes; /* in document order */
    size_t count, capacity;
    struct xml_children *open; /* the walk through each element that is being built */
    size_t open_capacity;
};

static xmlChar *copy_text(struct xpath_run *run, struct slice text)
{
    if (text.len > INT32_MAX && xpath_run_fail(run))
        error_set(run->err, ERR_BAD_INPUT, "libxml2 cannot hold a text of %zu bytes", text.len);
    return (xmlChar *)arena_copy(&run->kept, text).data;
}

static struct tree_node *new_node(struct xpath_tree *tree, xmlElementType type, xmlNode *parent,
                                  struct xpath_node source)
{
    struct tree_node *made = arena_alloc(&tree->run->kept, sizeof *made);
    *made = (struct tree_node){.node = {.type = type, .parent = parent}, .source = source};
    made->node.doc = &tree->document;
    made->node.name = type == XML_TEXT_NODE ? xmlStringText
                      : type == XML_PI_NODE ? copy_text(tree->run, source.name)
                                            : copy_text(tree->run, xpath_local_name(source.name));
    /* As xmlXPathOrderDocElems numbers them, which makes comparing two of them quick. */
    if (type == XML_ELEMENT_NODE) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        made->node.content = (xmlChar *)-++tree->element_count;
    return made;
}

static void link_child(xmlNode *node)
{
    xmlNode *parent = node->parent;
    node->prev = parent->last;
    *(parent->last ? &parent->last->next : &parent->children) = node;
    parent->last = node;
}

static void add_value(struct xpath_tree *tree, struct tree_node *owner)
{
    struct tree_node *text = new_node(tree, XML_TEXT_NODE, &owner->node, owner->source);
    text->node.content = copy_text(tree->run, xpath_node_text(tree->run, &owner->source));
    link_child(&text->node);
}

static void remember(struct xpath_tree *tree, struct tree_node *node)
{
    ARRAY_RESERVE(tree->nodes, tree->capacity, tree->count + 1);
    tree->nodes[tree->count++] = node;
}

static void add_namespace(struct xpath_tree *tree, xmlNode *element, struct xpath_node declaration)
{
    bool has_prefix = !slice_is(declaration.name, "xmlns");
    xmlNs *ns = arena_alloc(&tree->run->kept, sizeof *ns);
    *ns = (xmlNs){.next = element->nsDef,
                  .type = XML_NAMESPACE_DECL,
                  .href = copy_text(tree->run, xpath_node_text(tree->run, &declaration)),
                  .prefix =
                      has_prefix ? copy_text(tree->run, xpath_local_name(declaration.name)) : NULL};
    element->nsDef = ns;
}

static void add_attributes(struct xpath_tree *tree, xmlNode *owner, uint32_t number)
{
    const struct xml_element *element = &tree->in.xml->elements[number];
    xmlAttr *last = NULL;
    for (uint32_t i = 0; i < element->attribute_count; i++) {
        struct xpath_node source = xpath_attribute_node(
            tree->in, number, &tree->in.xml->attributes[element->first_attribute + i]);
        if (xml_declares_namespace(source.name)) {
            add_namespace(tree, owner, source);
            continue;
        }
        struct tree_node *made = new_node(tree, XML_ATTRIBUTE_NODE, owner, source);
        add_value(tree, made);
        remember(tree, made);
        made->attribute.prev = last;
        *(last ? &last->next : &owner->properties) = &made->attribute;
        last = &made->attribute;
    }
}

static xmlNode *add_child(struct xpath_tree *tree, xmlNode *parent, struct xpath_node source)
{
    static const xmlElementType types[] = {[XPATH_ELEMENT] = XML_ELEMENT_NODE,
                                           [XPATH_TEXT] = XML_TEXT_NODE,
                                           [XPATH_COMMENT] = XML_COMMENT_NODE,
                                           [XPATH_INSTRUCTION] = XML_PI_NODE};
    struct tree_node *made = new_node(tree, types[source.kind], parent, source);
    link_child(&made->node);
    remember(tree, made);
    if (source.kind == XPATH_ELEMENT)
        add_attributes(tree, &made->node, source.element);
    else
        made->node.content = copy_text(tree->run, xpath_node_text(tree->run, &made->source));
    return &made->node;
}

static const struct xpath_node *source_of(const xmlNode *node)
{
    return &((const struct tree_node *)node)->source;
}

static void open_element(struct xpath_tree *tree, size_t depth, uint32_t number)
{
    ARRAY_RESERVE(tree->open, tree->open_capacity, depth + 1);
    tree->open[depth] = xml_children_of(tree->in.xml, number);
}

static void build(struct xpath_tree *tree)
{
    tree->serial = tree->run->serial;
    tree->count = 0;
    tree->element_count = 0;
    tree->document = (xmlDoc){.type = XML_DOCUMENT_NODE, .doc = &tree->document};
    xmlNode *parent = add_child(tree, (xmlNode *)&tree->document, xpath_element_node(tree->in, 0));
    open_element(tree, 0, 0);
    for (size_t depth = 1; depth;) {
        struct xml_node child;
        if (!xml_children_next(&tree->open[depth - 1], &child)) {
            parent = parent->parent;
            depth--;
            continue;
        }
        xmlNode *node =
            add_child(tree, parent, xpath_child_node(tree->in, source_of(parent)->element, &child));
        if (child.kind == XML_NODE_ELEMENT) {
            parent = node;
            open_element(tree, depth++, child.element);
        }
    }
}

static xmlNode *new_token(struct xpath_tree *tree, struct xpath_node source)
{
    source.text = arena_copy(&tree->run->kept, source.text);
    struct tree_node *made = new_node(tree, XML_ELEMENT_NODE, NULL, source);
    add_value(tree, made);
    return &made->node;
}

/* A chain of nameless elements that hangs from the record without being among its children. */
static xmlNode *new_absent(struct xpath_tree *tree, uint32_t levels)
{
    xmlNode *node = levels ? tree->document.children : NULL;
    for (uint32_t level = MIN(levels, 1); level <= levels; level++)
        node = &new_node(tree, XML_ELEMENT_NODE, node, xpath_absent_node(level))->node;
    return node;
}

static int by_place(const void *key, const void *item)
{
    uint32_t place = *(const uint32_t *)key, other = (*(struct tree_node **)item)->source.place;
    return (place > other) - (place < other);
}

static struct xpath_tree *tree_of(struct xpath_run *run, uint8_t document)
{
    if (!run->trees[document])
        run->trees[document] = xcalloc(1, sizeof *run->trees[document]);
    struct xpath_tree *tree = run->trees[document];
    tree->run = run;
    tree->in = xpath_index_of(run, document);
    if (tree->serial != run->serial)
        build(tree);
    return tree;
}

xmlNode *xpath_tree_node(struct xpath_run *run, const struct xpath_node *node)
{
    struct xpath_tree *tree = tree_of(run, node->document);
    if (node->kind == XPATH_DOCUMENT)
        return (xmlNode *)&tree->document;
    if (node->kind == XPATH_TOKEN)
        return new_token(tree, *node);
    if (node->kind == XPATH_ABSENT)
        return new_absent(tree, node->element);
    struct tree_node **found =
        bsearch(&node->place, tree->nodes, tree->count, sizeof *tree->nodes, by_place);
    assert(found);
    return &(*found)->node;
}

static struct slice keep_text(struct xpath_run *run, const xmlChar *text)
{
    return arena_copy(&run->kept, slice_of(text ? (const char *)text : ""));
}

struct xpath_node xpath_tree_source(struct xpath_run *run, const xmlNode *node)
{
    if (node->type == XML_DOCUMENT_NODE)
        return xpath_document_node(((const struct xpath_tree *)node)->in);
    if (node->type != XML_NAMESPACE_DECL)
        return *source_of(node);
    const xmlNs *ns = (const xmlNs *)node; /* a copy that its node-set owns */
    struct xpath_node token = xpath_token_node(keep_text(run, ns->href));
    token.name = keep_text(run, ns->prefix);
    return token;
}

void xpath_tree_free(struct xpath_tree *tree)
{
    if (!tree)
        return;
    free(tree->nodes);
    free(tree->open);
    free(tree);
}
