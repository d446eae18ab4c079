/* tree.h - each document as a libxml2 tree, built from the index when it is first asked for.
 * Its nodes lie in the run's arena, so libxml2 may read them but must never change or free them.
 * Names in it are local names in no namespace, so that an unprefixed name test needs no help. */
#pragma once

#include <libxml/tree.h>

#include "common/xpath/run.h"

/* The tree's node for node, or a new one if node is a token or absent. Needs the whole index. */
xmlNode *xpath_tree_node(struct xpath_run *run, const struct xpath_node *node);
/* The other way round. */
struct xpath_node xpath_tree_source(struct xpath_run *run, const xmlNode *node);
void xpath_tree_free(struct xpath_tree *tree); /* accepts NULL */
