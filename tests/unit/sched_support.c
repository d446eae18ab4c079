#include "tests/unit/sched_support.h"

#include "common/base/alloc.h"
#include "jobtracker/core/planner.h"

Pb__Plan *fake_plan(uint64_t split_size)
{
    Pb__Plan *plan = xmalloc(sizeof *plan);
    pb__plan__init(plan);
    plan->format_version = PLAN_FORMAT_VERSION;
    plan->split_size = split_size;
    return plan;
}

Pb__Input *fake_input(Pb__Plan *plan, uint64_t size, bool is_cut)
{
    Pb__Input *input = xmalloc(sizeof *input);
    pb__input__init(input);
    input->name = xasprintf("%zu", plan->n_inputs);
    input->path = xstrdup("/input");
    input->version = xstrdup("1");
    input->size = size;
    input->codec = is_cut ? xstrdup("plain") : NULL;
    plan->inputs = xreallocarray(plan->inputs, plan->n_inputs + 1, sizeof *plan->inputs);
    return plan->inputs[plan->n_inputs++] = input;
}
