#include "common/xpath/rewrite.h"

#include <math.h>

#include "common/xpath/compare.h"

struct writer {
    struct xpath_parts *parts;
    struct buf *out;
};

static void write_expr(const struct writer *w, const struct xpath_expr *expr);

static void write_list(const struct writer *w, struct xpath_exprs list, const char *before,
                       const char *between, const char *after)
{
    for (size_t i = 0; i < list.count; i++) {
        buf_printf(w->out, i ? " %s " : "%s", i ? between : before);
        write_expr(w, list.items[i]);
    }
    if (list.count)
        buf_add_text(w->out, after);
}

static void write_callback(const struct writer *w, const char *name, const void *part,
                           struct xpath_exprs args)
{
    struct xpath_parts *parts = w->parts;
    ARRAY_RESERVE(parts->items, parts->capacity, parts->count + 1);
    buf_printf(w->out, "%s(%zu", name, parts->count);
    parts->items[parts->count++] = part;
    write_list(w, args, ",", ",", "");
    buf_add_char(w->out, ')');
}

/* libxml2 refuses some characters in names and literals, none of them printable ASCII. */
static bool is_simple(struct slice text)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] < ' ' || text.data[i] > '~' || text.data[i] == '"')
            return false;
    return true;
}

static void write_constant(const struct writer *w, const struct xpath_expr *expr)
{
    const struct xpath_value *value = &expr->constant;
    if (value->type == TYPE_STRING && is_simple(value->string))
        buf_printf(w->out, "\"%.*s\"", SLICE_ARGS(value->string));
    else if (value->type == TYPE_NUMBER && value->number >= 1 && value->number <= INT32_MAX &&
             value->number == floor(value->number))
        buf_printf(w->out, "%d", (int)value->number);
    else
        write_callback(w, XPATH_CALLBACK_VALUE, expr, expr->args);
}

static void write_call(const struct writer *w, const struct xpath_expr *expr)
{
    const struct xpath_function *function = expr->function;
    if (!(function->traits & IN_LIBXML2) && !xpath_compares_without_parsing(expr)) {
        write_callback(w, XPATH_CALLBACK_VALUE, expr, expr->args);
    } else if (function->traits & IS_OPERATOR) {
        write_list(w, expr->args, "(", function->name, ")");
    } else {
        buf_printf(w->out, "%s(", function->name);
        write_list(w, expr->args, "", ",", "");
        buf_add_char(w->out, ')');
    }
}

static void write_step(const struct writer *w, const struct xpath_step *step)
{
    buf_printf(w->out, "/%s::", xpath_axis_names[step->axis]);
    bool name_pending = step->name.data;
    if (step->test >= TEST_NODE) {
        buf_printf(w->out, "%s()", xpath_node_type_names[step->test]);
    } else if (step->test == TEST_LOCAL_NAME && is_simple(step->name)) {
        buf_add(w->out, step->name);
        name_pending = false;
    } else {
        buf_add_char(w->out, '*');
    }
    if (name_pending) {
        buf_add_char(w->out, '[');
        write_callback(w, XPATH_CALLBACK_NAMED, step, (struct xpath_exprs){0});
        buf_add_char(w->out, ']');
    }
    write_list(w, step->predicates, "[", "][", "]");
}

static void write_path(const struct writer *w, const struct xpath_expr *path)
{
    if (path->args.count)
        write_list(w, path->args, "(", "", ")");
    else if (path->absolute) /* libxml2's own "/" would follow the context into other documents */
        write_callback(w, XPATH_CALLBACK_VALUE, path, path->args);
    else
        buf_add_char(w->out, '.');
    for (const struct xpath_step *step = path->steps; step; step = step->next)
        write_step(w, step);
}

static void write_expr(const struct writer *w, const struct xpath_expr *expr)
{
    switch (expr->kind) {
    case EXPR_CONSTANT:
        write_constant(w, expr);
        break;
    case EXPR_CALL:
        write_call(w, expr);
        break;
    case EXPR_AND:
        write_list(w, expr->args, "(", "and", ")");
        break;
    case EXPR_OR:
        write_list(w, expr->args, "(", "or", ")");
        break;
    case EXPR_UNION:
        write_list(w, expr->args, "(", "|", ")");
        break;
    case EXPR_FILTER:
        write_callback(w, XPATH_CALLBACK_VALUE, expr, expr->args);
        write_list(w, expr->predicates, "[", "][", "]");
        break;
    case EXPR_PATH:
        write_path(w, expr);
        break;
    }
}

void xpath_rewrite(const struct xpath_expr *expr, struct xpath_parts *parts, struct buf *out)
{
    write_expr(&(struct writer){parts, out}, expr);
}
