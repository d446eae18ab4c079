#include "common/xpath/plain.h"

#include "common/xpath/nodes.h"

struct hits {
    size_t count;
    struct slice raw;
    enum xml_text_kind kind;
};

static bool is_plain_step(const struct xpath_step *step)
{
    if (step->test >= TEST_NODE)
        return false;
    if (!step->predicates.count)
        return step->axis == AXIS_CHILD || (step->axis == AXIS_ATTRIBUTE && !step->next);
    return step->axis == AXIS_CHILD && step->predicates.count == 1 &&
           step->predicates.items[0]->kind == EXPR_CONSTANT;
}

bool xpath_is_plain(const struct xpath_expr *expr)
{
    if (expr->kind != EXPR_PATH || expr->args.count || expr->memo || expr->fallback)
        return false;
    if (expr->absolute && (!expr->steps || expr->steps->axis != AXIS_CHILD))
        return false;
    size_t depth = 0; /* the search recurses for each step */
    for (const struct xpath_step *step = expr->steps; step; step = step->next)
        if (!is_plain_step(step) || ++depth > XPATH_MAX_DEPTH)
            return false;
    return true;
}

static inline void hit(struct hits *hits, struct slice raw, enum xml_text_kind kind)
{
    if (hits->count++ == 0) {
        hits->raw = raw;
        hits->kind = kind;
    }
}

static inline void search_attributes(const struct xml_index *xml, const struct xpath_step *step,
                                     const struct xml_element *element, struct hits *hits)
{
    const struct xml_attribute *attribute = &xml->attributes[element->first_attribute];
    const struct xpath_step test = *step; /* a copy stays in registers */
    for (const struct xml_attribute *end = attribute + element->attribute_count; attribute != end;
         attribute++) {
        struct slice name = xml_attribute_name(xml, attribute);
        if (UNLIKELY(xpath_name_passes(&test, name)) && !xml_declares_namespace(name))
            hit(hits, xml_attribute_value(xml, attribute), XML_ATTRIBUTE);
    }
}

static void search_siblings(const struct xml_index *xml, const struct xpath_step *step,
                            uint32_t first, uint32_t end, struct hits *hits);

/* step is the first one that is still to be taken, if any. */
static inline void search_from(const struct xml_index *xml, const struct xpath_step *step,
                               uint32_t number, struct hits *hits)
{
    const struct xml_element *element = &xml->elements[number];
    if (!step)
        hit(hits, xml_element_content(xml, element), XML_CONTENT);
    else if (step->axis == AXIS_ATTRIBUTE)
        search_attributes(xml, step, element, hits);
    else
        search_siblings(xml, step, number + 1, element->after, hits);
}

static void search_siblings(const struct xml_index *xml, const struct xpath_step *step,
                            uint32_t first, uint32_t end, struct hits *hits)
{
    uint32_t position = 0;
    for (uint32_t e = first; e < end; e = xml->elements[e].after) {
        if (!xpath_name_passes(step, xml_element_name(xml, &xml->elements[e])))
            continue;
        if (step->positional && ++position != step->predicates.items[0]->constant.number)
            continue;
        search_from(xml, step->next, e, hits);
        if (step->positional || hits->count > 1)
            return;
    }
}

size_t xpath_plain_first(struct xpath_run *run, const struct xpath_expr *path, uint32_t context,
                         struct slice *first)
{
    struct hits hits = {0};
    if (path->absolute)
        search_siblings(run->xml, path->steps, 0, 1, &hits);
    else
        search_from(run->xml, path->steps, context, &hits);
    if (hits.count)
        *first = xpath_decode(run, hits.raw, hits.kind);
    return MIN(hits.count, 2);
}
