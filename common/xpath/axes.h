/* axes.h - the axes that the matcher walks on the index. */
#pragma once

#include "common/xpath/nodes.h"

bool xpath_axis_is_indexed(enum xpath_axis axis);
/* Appends, in document order, the nodes on step's axis from node that pass its node test. */
void xpath_axis_collect(struct xpath_run *run, const struct xpath_step *step,
                        const struct xpath_node *node, struct xpath_list *out);
