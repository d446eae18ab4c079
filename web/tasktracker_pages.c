#include "web/tasktracker_pages.h"

#include "web/metrics.h"
#include "web/tasklog.h"

static Pb__TaskTrackerView *view_of(const struct tasktracker_source *source,
                                    struct web_request *request)
{
    return part_adopt(&request->arena, source->view(source->owner));
}

static void show_front(void *source, struct web_request *request)
{
    request->frame.is_live = true;
    web_show(request, "tasktracker", view_of(source, request));
}

static void show_metrics(void *source, struct web_request *request)
{
    metrics_of_tasktracker(request, view_of(source, request));
}

static bool runs(const Pb__TaskTrackerView *view, const char *attempt)
{
    for (size_t i = 0; i < view->n_attempts; i++)
        if (strcmp(view->attempts[i]->id, attempt) == 0)
            return true;
    return false;
}

static void show_log(void *argument, struct web_request *request)
{
    const struct tasktracker_source *source = argument;
    struct attempt_id id;
    const Pb__LogRequest *question = tasklog_question(request, &id);
    if (!question)
        return;
    Pb__LogReply *reply = part_adopt(&request->arena, source->read_log(source->owner, question));
    request->frame.is_live = runs(view_of(source, request), question->attempt);
    if (reply->n_logs || reply->problem || request->frame.is_live)
        tasklog_answer(request, reply);
    else
        web_refuse(request, MHD_HTTP_GONE,
                   "There is no such log of %s here: it wrote nothing, it ran elsewhere, or its "
                   "logs have been removed.",
                   question->attempt);
}

const struct web_route tasktracker_routes[] = {
    {"/", .get = show_front},
    {"/tasktracker.jsp", .get = show_front},
    {"/tasklog", .get = show_log},
    {"/metrics", .get = show_metrics},
    {0},
};
