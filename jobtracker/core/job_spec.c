#include "jobtracker/core/model.h"

static const char *const priority_names[] = {
    [PB__PRIORITY__PRIORITY_VERY_LOW] = "VERY_LOW",   [PB__PRIORITY__PRIORITY_LOW] = "LOW",
    [PB__PRIORITY__PRIORITY_NORMAL] = "NORMAL",       [PB__PRIORITY__PRIORITY_HIGH] = "HIGH",
    [PB__PRIORITY__PRIORITY_VERY_HIGH] = "VERY_HIGH",
};

int sched_priority_parse(const char *name, Pb__Priority *out, struct error *err)
{
    for (size_t i = PB__PRIORITY__PRIORITY_VERY_LOW; i < ARRAY_LEN(priority_names); i++) {
        if (strcmp(name, priority_names[i]) == 0) {
            *out = (Pb__Priority)i;
            return 0;
        }
    }
    error_set(err, ERR_USAGE, "unknown priority \"%s\"", name);
    return error_hint(err, "Use VERY_HIGH, HIGH, NORMAL, LOW or VERY_LOW.");
}

int sched_job_spec_read(struct sched_job_spec *spec, const struct conf *conf, struct error *err)
{
    const char *priority = conf_get(conf, "mapred.job.priority");
    int64_t max_attempts;
    if (sched_priority_parse(priority ? priority : "", &spec->priority, err) < 0 ||
        conf_get_int(conf, "mapred.map.max.attempts", 1, ATTEMPT_NUMBERS, &max_attempts, err) < 0)
        return -1;
    spec->max_attempts = (uint32_t)max_attempts;
    spec->name = conf_get(conf, "mapred.job.name");
    spec->user = conf_get(conf, "user.name");
    return 0;
}
