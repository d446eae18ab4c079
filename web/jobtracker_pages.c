#include "web/jobtracker_pages.h"

#include <microhttpd.h>

enum { SHOWN_JOBS = 100, SHOWN_ATTEMPTS = 100 };

static void *fetch_overview(void *argument, struct web_request *request)
{
    (void)request;
    const struct jobtracker_source *source = argument;
    return source->overview(source->owner, SHOWN_JOBS);
}

static void *fetch_job(void *argument, struct web_request *request)
{
    const struct jobtracker_source *source = argument;
    const char *name = web_parameter(request, "jobid");
    struct job_id id;
    if (!name || !job_id_parse(name, &id))
        return web_refuse(request, MHD_HTTP_BAD_REQUEST,
                          "This page needs a job's id, as in ?jobid=job_201312251617_0001.");
    void *view = source->job(source->owner, id, SHOWN_ATTEMPTS);
    return view ? view : web_refuse(request, MHD_HTTP_NOT_FOUND, "There is no job %s.", name);
}

const struct web_route jobtracker_routes[] = {
    {"/", "jobtracker", fetch_overview},
    {"/jobtracker.jsp", "jobtracker", fetch_overview},
    {"/jobdetails.jsp", "jobdetails", fetch_job},
    {0},
};

struct web_url jobtracker_job_url(const struct address *address, struct job_id id)
{
    char *page = xasprintf("jobdetails.jsp?jobid=%s", job_id_text(id).text);
    struct web_url url = web_url(address, page);
    free(page);
    return url;
}
