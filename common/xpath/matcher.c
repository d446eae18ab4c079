#include "common/xpath/matcher.h"

#include "common/xpath/axes.h"
#include "common/xpath/fallback.h"
#include "common/xpath/functions.h"

static bool holds(struct xpath_run *run, const struct xpath_expr *predicate,
                  const struct xpath_focus *focus)
{
    struct arena mark = run->scratch;
    struct xpath_value value = xpath_match(run, predicate, focus);
    xpath_run_rewind(run, &mark);
    return value.type == TYPE_NUMBER ? value.number == (double)focus->position : value.truth;
}

/* Of the nodes from `first` on, keeps those that pass each predicate in turn. */
static void apply_predicates(struct xpath_run *run, struct xpath_exprs predicates,
                             struct xpath_nodes *nodes, size_t first)
{
    for (size_t p = 0; p < predicates.count; p++) {
        size_t kept = first;
        for (size_t i = first; i < nodes->count; i++) {
            struct xpath_focus focus = {&nodes->items[i], i - first + 1, nodes->count - first};
            if (holds(run, predicates.items[p], &focus))
                nodes->items[kept++] = nodes->items[i];
        }
        nodes->count = kept;
    }
}

static struct xpath_nodes take_step(struct xpath_run *run, const struct xpath_step *step,
                                    struct xpath_nodes from)
{
    /* Below an element that has been searched there is nothing new, except by position. */
    bool skips_nested = (step->axis == AXIS_DESCENDANT || step->axis == AXIS_DESCENDANT_OR_SELF) &&
                        !step->positional;
    uint32_t searched[DOCUMENT_COUNT] = {0};
    struct xpath_list to = {0};
    for (size_t i = 0; i < from.count; i++) {
        const struct xpath_node *node = &from.items[i];
        if (skips_nested && node->kind == XPATH_ELEMENT) {
            if (node->element < searched[node->document])
                continue;
            searched[node->document] =
                xpath_index_of(run, node->document).xml->elements[node->element].after;
        }
        size_t first = to.nodes.count;
        xpath_axis_collect(run, step, node, &to);
        if (step->positional)
            apply_predicates(run, step->predicates, &to.nodes, first);
    }
    if (from.count > 1)
        xpath_list_sort(&to, 0);
    if (!step->positional)
        apply_predicates(run, step->predicates, &to.nodes, 0);
    return to.nodes;
}

static struct xpath_nodes match_path(struct xpath_run *run, const struct xpath_expr *path,
                                     const struct xpath_focus *focus)
{
    struct xpath_nodes nodes = {focus->node, 1};
    if (path->args.count) {
        nodes = xpath_match(run, path->args.items[0], focus).nodes;
    } else if (path->absolute) {
        nodes.items = arena_alloc(&run->scratch, sizeof *nodes.items);
        *nodes.items = xpath_document_node(xpath_index_of(run, IN_RECORD));
    }
    for (const struct xpath_step *step = path->steps; step && nodes.count; step = step->next)
        nodes = take_step(run, step, nodes);
    if (nodes.count && nodes.items->kind == XPATH_ABSENT)
        nodes.count = 0;
    return nodes;
}

/* A union has several operands, and a filter has predicates. */
static struct xpath_nodes match_selection(struct xpath_run *run, const struct xpath_expr *expr,
                                          const struct xpath_focus *focus)
{
    struct xpath_list list = {0};
    for (size_t i = 0; i < expr->args.count; i++)
        xpath_list_add_all(run, &list, xpath_match(run, expr->args.items[i], focus).nodes);
    if (expr->args.count > 1)
        xpath_list_sort(&list, 0);
    apply_predicates(run, expr->predicates, &list.nodes, 0);
    return list.nodes;
}

static bool any_is(struct xpath_run *run, bool wanted, struct xpath_exprs operands,
                   const struct xpath_focus *focus)
{
    for (size_t i = 0; i < operands.count; i++)
        if (xpath_match(run, operands.items[i], focus).truth == wanted)
            return true;
    return false;
}

static struct xpath_value match_call(struct xpath_run *run, const struct xpath_expr *expr,
                                     const struct xpath_focus *focus)
{
    size_t count = expr->args.count;
    struct xpath_value few[4], *args = few;
    if (count > ARRAY_LEN(few))
        args = arena_alloc(&run->scratch, count * sizeof *args);
    for (size_t i = 0; i < count; i++)
        args[i] = xpath_match(run, expr->args.items[i], focus);
    return expr->function->body(&(struct xpath_call){run, expr, focus, args, count});
}

static struct xpath_value compute(struct xpath_run *run, const struct xpath_expr *expr,
                                  const struct xpath_focus *focus)
{
    if (expr->fallback)
        return xpath_fallback_evaluate(run, expr->fallback, focus);
    switch (expr->kind) {
    case EXPR_CALL:
        return match_call(run, expr, focus);
    case EXPR_AND:
        return xpath_of_boolean(!any_is(run, false, expr->args, focus));
    case EXPR_OR:
        return xpath_of_boolean(any_is(run, true, expr->args, focus));
    case EXPR_UNION:
    case EXPR_FILTER:
        return xpath_of_nodes(match_selection(run, expr, focus));
    case EXPR_PATH:
        return xpath_of_nodes(match_path(run, expr, focus));
    case EXPR_CONSTANT:
        break;
    }
    return expr->constant;
}

/* A copy that lasts for the record. */
static struct xpath_value *keep(struct xpath_run *run, struct xpath_value value)
{
    struct xpath_value *copy = arena_alloc(&run->kept, sizeof *copy);
    *copy = value;
    if (value.type == TYPE_STRING)
        copy->string = arena_copy(&run->kept, value.string);
    if (value.type != TYPE_NODES)
        return copy;
    copy->nodes.items = arena_alloc(&run->kept, value.nodes.count * sizeof *value.nodes.items);
    for (size_t i = 0; i < value.nodes.count; i++) {
        struct xpath_node *node = &copy->nodes.items[i];
        *node = value.nodes.items[i];
        if (node->kind == XPATH_TOKEN)
            node->text = arena_copy(&run->kept, node->text);
    }
    return copy;
}

/* Where the value for this context is kept, or NULL if the record has no such ancestor of it. */
static struct xpath_value **memo_slot(struct xpath_run *run, struct xpath_memo *memo,
                                      const struct xpath_node *context)
{
    bool shared = memo->levels == XPATH_ANY_CONTEXT;
    struct xpath_node ancestor = *context;
    for (uint32_t i = 0; !shared && i < memo->levels; i++)
        if (ancestor.document != IN_RECORD ||
            !xpath_parent_node(xpath_index_of(run, IN_RECORD), &ancestor, &ancestor) ||
            ancestor.kind == XPATH_ABSENT)
            return NULL;
    if (memo->serial != run->serial) {
        size_t size = (shared ? 1 : run->xml->elements[0].after + 1) * sizeof *memo->values;
        memo->values = memset(arena_alloc(&run->kept, size), 0, size);
        memo->serial = run->serial;
    }
    return &memo->values[shared || ancestor.kind == XPATH_DOCUMENT ? 0 : ancestor.element + 1];
}

struct xpath_value xpath_match(struct xpath_run *run, const struct xpath_expr *expr,
                               const struct xpath_focus *focus)
{
    struct xpath_value **slot = expr->memo ? memo_slot(run, expr->memo, focus->node) : NULL;
    if (!slot)
        return compute(run, expr, focus);
    if (!*slot)
        *slot = keep(run, compute(run, expr, focus));
    return **slot;
}
