/* How often each element's name occurs in the records. Shows how to walk the nodes of a path. */
#include <tagmill.h>

static const tagmill_xpath *elements, *name;

static void setup(tagmill_task *task)
{
    elements = tagmill_compile(task, "descendant-or-self::*", NULL);
    name = tagmill_compile(task, "name()", elements);
}

static void map(tagmill_task *task, const tagmill_node *record)
{
    static const int64_t one = 1;
    for (const tagmill_node *element = tagmill_first(task, elements, record); element;
         element = tagmill_next(task, element))
        tagmill_emit(task, tagmill_text(task, name, element), tagmill_bytes_of(&one, sizeof one));
}

static int64_t sum(tagmill_task *task)
{
    int64_t total = 0;
    for (int64_t count; tagmill_next_value_into(task, &count, sizeof count);)
        total += count;
    return total;
}

static void combine(tagmill_task *task, tagmill_bytes tag)
{
    int64_t total = sum(task);
    tagmill_emit(task, tag, tagmill_bytes_of(&total, sizeof total));
}

static void reduce(tagmill_task *task, tagmill_bytes tag)
{
    tagmill_add_int(task, NULL, sum(task));
    tagmill_write_value(task, &tag);
}

TAGMILL_PLUGIN(.setup = setup, .map = map, .combine = combine, .reduce = reduce);
