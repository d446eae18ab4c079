/* build.h - makes the nodes of a syntax tree, with their types, depths and conversions. */
#pragma once

#include "common/xpath/functions.h"

struct xpath_expr *xpath_new_expr(struct arena *arena, enum xpath_expr_kind kind,
                                  enum xpath_type type);
struct xpath_expr *xpath_new_constant(struct arena *arena, struct xpath_value value);
struct xpath_expr *xpath_new_call(struct arena *arena, const struct xpath_function *function);
/* axis::node() */
struct xpath_step *xpath_new_step(struct arena *arena, enum xpath_axis axis);

void xpath_add_arg(struct arena *arena, struct xpath_expr *expr, struct xpath_expr *arg);
/* Adds to a list that belongs to owner or to one of its steps. True if it is positional. */
bool xpath_add_predicate(struct arena *arena, struct xpath_expr *owner, struct xpath_exprs *list,
                         struct xpath_expr *predicate);
/* Gives a step of owner the predicate [namespace-uri(.) = uri]. Copies uri. */
void xpath_require_namespace(struct arena *arena, struct xpath_expr *owner, struct xpath_step *step,
                             struct slice uri);
/* expr, inside string(), number() or boolean() if need be. type is not TYPE_NODES. */
struct xpath_expr *xpath_convert(struct arena *arena, struct xpath_expr *expr,
                                 enum xpath_type type);
/* Drops `.` steps and shortens `//`, once the path is whole. */
void xpath_simplify_path(struct xpath_expr *path);
