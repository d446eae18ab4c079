/* The smallest plugin: writes each record as it stands in the input. */
#include <tagmill.h>

static void map(tagmill_task *task, const tagmill_node *record)
{
    (void)record;
    tagmill_write_raw(task, NULL, tagmill_raw(task));
}

TAGMILL_PLUGIN(.map = map);
