#include "common/base/path_tree.h"

/* A key is the parent's number and the step. The root's is empty, so keys and nodes count alike. */
static struct slice key_of(struct path_tree *tree, uint32_t parent, enum path_kind kind,
                           struct slice name)
{
    tree->key.len = 0;
    buf_add(&tree->key, (struct slice){(const char *)&parent, sizeof parent});
    if (kind != PATH_ELEMENT)
        buf_add(&tree->key, kind == PATH_TEXT ? SLICE("#text") : SLICE("@"));
    buf_add(&tree->key, name);
    return buf_slice(&tree->key);
}

void path_tree_init(struct path_tree *tree)
{
    *tree = (struct path_tree){.count = 1};
    ARRAY_RESERVE(tree->nodes, tree->capacity, 1);
    tree->nodes[PATH_ROOT] = (struct path_node){.step = SLICE("")};
    names_add(&tree->keys, SLICE(""));
}

void path_tree_free(struct path_tree *tree)
{
    free(tree->nodes);
    names_free(&tree->keys);
    buf_free(&tree->key);
    *tree = (struct path_tree){0};
}

uint32_t path_tree_find(struct path_tree *tree, uint32_t parent, enum path_kind kind,
                        struct slice name)
{
    size_t node = names_find(&tree->keys, key_of(tree, parent, kind, name));
    return node == NAMES_ABSENT ? PATH_NONE : (uint32_t)node;
}

uint32_t path_tree_add(struct path_tree *tree, uint32_t parent, enum path_kind kind,
                       struct slice name)
{
    uint32_t node = (uint32_t)names_add(&tree->keys, key_of(tree, parent, kind, name));
    if (node < tree->count)
        return node;
    tree->count++;
    ARRAY_RESERVE(tree->nodes, tree->capacity, tree->count);
    struct slice key = tree->keys.items[node];
    struct path_node *above = &tree->nodes[parent];
    tree->nodes[node] =
        (struct path_node){.step = {key.data + sizeof parent, key.len - sizeof parent},
                           .name = {key.data + key.len - name.len, name.len},
                           .kind = kind,
                           .parent = parent,
                           .depth = above->depth + 1};
    *(above->last_child ? &tree->nodes[above->last_child].next_sibling : &above->first_child) =
        node;
    above->last_child = node;
    return node;
}

uint32_t path_tree_add_path(struct path_tree *tree, struct slice path)
{
    uint32_t node = PATH_ROOT;
    for (size_t at = 0; at < path.len;) {
        const char *start = path.data + at, *slash = memchr(start, '/', path.len - at);
        struct slice step = slice_between(start, slash ? slash : path.data + path.len);
        if (slice_is(step, "#text"))
            node = path_tree_add(tree, node, PATH_TEXT, SLICE(""));
        else if (*start == '@')
            node =
                path_tree_add(tree, node, PATH_ATTRIBUTE, (struct slice){start + 1, step.len - 1});
        else
            node = path_tree_add(tree, node, PATH_ELEMENT, step);
        at += step.len + 1;
    }
    return node;
}

void path_tree_write(const struct path_tree *tree, uint32_t node, struct buf *out)
{
    uint32_t parent = tree->nodes[node].parent;
    if (parent != PATH_ROOT) {
        path_tree_write(tree, parent, out);
        buf_add_char(out, '/');
    }
    buf_add(out, tree->nodes[node].step);
}
