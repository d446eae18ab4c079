#include "common/conf/conf.h"
#include "common/conf/secrets.h"
#include "web/job_pages.h"

static Pb__Property *masked(const char *name, const char *value, struct arena *arena)
{
    char *shown = secrets_mask(name, value);
    Pb__Property *property = PART(arena, property);
    property->name = part_text(arena, "%s", name);
    property->value = part_text(arena, "%s", shown);
    free(shown);
    return property;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(Pb__Property *const *)a)->name, (*(Pb__Property *const *)b)->name);
}

static void add_defaults(Pb__ConfView *view, struct arena *arena)
{
    struct conf *defaults = conf_new();
    view->defaults = part_list(arena, conf_count(defaults));
    for (size_t i = 0; i < conf_count(defaults); i++) {
        const char *name = conf_name_at(defaults, i), *value = conf_get(defaults, name);
        Pb__Property *property = value ? masked(name, value, arena) : NULL;
        if (property &&
            !bsearch(&property, view->properties, view->n_properties, sizeof property, by_name))
            view->defaults[view->n_defaults++] = property;
    }
    qsort(view->defaults, view->n_defaults, sizeof *view->defaults, by_name);
    conf_free(defaults);
}

void conf_page_show(void *source, struct web_request *request)
{
    struct shown_job job;
    if (!job_page_open_named(source, request, &job))
        return;
    Pb__ConfView view = PB__CONF_VIEW__INIT;
    view.job = job.status;
    view.properties = part_list(&request->arena, job.plan->n_properties);
    for (size_t i = 0; i < job.plan->n_properties; i++)
        view.properties[view.n_properties++] =
            masked(job.plan->properties[i]->name, job.plan->properties[i]->value, &request->arena);
    qsort(view.properties, view.n_properties, sizeof *view.properties, by_name);
    add_defaults(&view, &request->arena);
    web_show(request, "jobconf", &view);
}
