#include "common/xpath/build.h"

struct xpath_expr *xpath_new_expr(struct arena *arena, enum xpath_expr_kind kind,
                                  enum xpath_type type)
{
    struct xpath_expr *expr = arena_alloc(arena, sizeof *expr);
    *expr = (struct xpath_expr){.kind = kind, .type = type};
    return expr;
}

struct xpath_expr *xpath_new_constant(struct arena *arena, struct xpath_value value)
{
    struct xpath_expr *expr = xpath_new_expr(arena, EXPR_CONSTANT, value.type);
    expr->constant = value;
    return expr;
}

struct xpath_expr *xpath_new_call(struct arena *arena, const struct xpath_function *function)
{
    struct xpath_expr *expr = xpath_new_expr(arena, EXPR_CALL, function->type);
    expr->function = function;
    expr->tokens = function->traits & YIELDS_TOKENS;
    expr->positional = function->traits & READS_POSITION;
    return expr;
}

struct xpath_step *xpath_new_step(struct arena *arena, enum xpath_axis axis)
{
    struct xpath_step *step = arena_alloc(arena, sizeof *step);
    *step = (struct xpath_step){.axis = axis, .test = TEST_NODE};
    return step;
}

static void append(struct arena *arena, struct xpath_expr *owner, struct xpath_exprs *list,
                   struct xpath_expr *item)
{
    bool full = (list->count & (list->count - 1)) == 0; /* room doubles at each power of two */
    if (full) {
        struct xpath_expr **items = arena_alloc(arena, MAX(list->count * 2, 1) * sizeof *items);
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = item;
    owner->depth = MAX(owner->depth, item->depth + 1);
}

void xpath_add_arg(struct arena *arena, struct xpath_expr *expr, struct xpath_expr *arg)
{
    append(arena, expr, &expr->args, arg);
    expr->positional |= arg->positional;
}

bool xpath_add_predicate(struct arena *arena, struct xpath_expr *owner, struct xpath_exprs *list,
                         struct xpath_expr *predicate)
{
    bool is_position = predicate->type == TYPE_NUMBER;
    append(arena, owner, list,
           is_position ? predicate : xpath_convert(arena, predicate, TYPE_BOOLEAN));
    return is_position || predicate->positional;
}

void xpath_require_namespace(struct arena *arena, struct xpath_expr *owner, struct xpath_step *step,
                             struct slice uri)
{
    struct xpath_expr *own = xpath_new_call(arena, xpath_function_named(SLICE("namespace-uri"))),
                      *equals = xpath_new_call(arena, xpath_function_named(SLICE("=")));
    xpath_add_arg(arena, own, xpath_new_expr(arena, EXPR_PATH, TYPE_NODES));
    xpath_add_arg(arena, equals, own);
    xpath_add_arg(arena, equals,
                  xpath_new_constant(arena, xpath_of_string(arena_copy(arena, uri))));
    xpath_add_predicate(arena, owner, &step->predicates, equals);
}

struct xpath_expr *xpath_convert(struct arena *arena, struct xpath_expr *expr, enum xpath_type type)
{
    static const char *const names[] = {
        [TYPE_STRING] = "string", [TYPE_NUMBER] = "number", [TYPE_BOOLEAN] = "boolean"};
    if (expr->type == type)
        return expr;
    struct xpath_expr *call = xpath_new_call(arena, xpath_function_named(slice_of(names[type])));
    xpath_add_arg(arena, call, expr);
    return call;
}

void xpath_simplify_path(struct xpath_expr *path)
{
    for (struct xpath_step **link = &path->steps; *link;) {
        struct xpath_step *step = *link, *next = step->next;
        bool is_gap = next && xpath_step_is_bare(step, AXIS_DESCENDANT_OR_SELF);
        if (is_gap && next->axis == AXIS_CHILD && !next->positional) {
            next->axis = AXIS_DESCENDANT;
            *link = next;
        } else if (xpath_step_is_bare(step, AXIS_SELF)) {
            *link = next;
        } else {
            step->parents_only =
                is_gap && (next->axis == AXIS_CHILD || next->axis == AXIS_ATTRIBUTE);
            link = &step->next;
        }
    }
}
