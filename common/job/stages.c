#include "common/job/stages.h"

static int describe_rows(struct job *job, struct error *err)
{
    (void)job;
    (void)err;
    return 0;
}

/* The first that a job asks for is its code. */
static const struct {
    enum job_code code;
    const char *asked_by[4]; /* properties; with none, it takes any job */
    /* Checks the code's options, and adds its stages. */
    int (*describe)(struct job *job, struct error *err);
} codes[] = {
    {CODE_ROWS, {NULL}, describe_rows},
};

static bool is_asked_for(const struct conf *conf, const char *const *properties)
{
    for (const char *const *name = properties; *name; name++)
        if (conf_get(conf, *name))
            return true;
    return !properties[0];
}

int stages_choose(struct job *job, struct error *err)
{
    size_t i = 0;
    while (!is_asked_for(job->conf, codes[i].asked_by))
        i++;
    job->code = codes[i].code;
    return codes[i].describe(job, err);
}

int stages_add_reduces(struct job *job, struct error *err)
{
    int64_t count;
    if (conf_get_int(job->conf, "mapred.reduce.tasks", 0, MAX_REDUCES, &count, err) < 0)
        return -1;
    if (count)
        job->reduces[job->reduce_stages++] = (uint32_t)count;
    return 0;
}
