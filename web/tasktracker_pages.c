#include "web/tasktracker_pages.h"

static void *fetch_view(void *argument, struct web_request *request)
{
    (void)request;
    const struct tasktracker_source *source = argument;
    return source->view(source->owner);
}

const struct web_route tasktracker_routes[] = {
    {"/", "tasktracker", fetch_view},
    {"/tasktracker.jsp", "tasktracker", fetch_view},
    {0},
};
