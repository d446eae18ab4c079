#include "tasktracker/task/streaming/environment.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "common/job/ids.h"
#include "tasktracker/task/streaming/protocol.h"

#define CMDENV_PREFIX "tagmill.streaming.env."

/* Linux refuses to start a program with a much longer one, as a list of many inputs would be. */
enum { LONGEST_VALUE = 64 * 1024 };

/* Takes over variable. */
static void set(struct environment *environment, char *variable)
{
    size_t count = environment->names.count;
    size_t at = names_add(&environment->names, (struct slice){variable, strcspn(variable, "=")});
    ARRAY_RESERVE(environment->variables, environment->capacity, at + 2);
    if (at < count)
        free(environment->variables[at]);
    else
        environment->variables[at + 1] = NULL;
    environment->variables[at] = variable;
}

static void set_property(struct environment *environment, const char *name, const char *value)
{
    if (!value || strlen(value) > LONGEST_VALUE)
        return;
    set(environment, streaming_variable(name, value));
    set(environment, streaming_variable(conf_hadoop2_name(name), value));
}

static void set_number(struct environment *environment, const char *name, uint64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, number);
    set_property(environment, name, text);
}

static void describe_split(struct environment *environment, const Pb__Split *split)
{
    if (split->n_inputs > 1)
        return;
    const char *path = split->inputs[0]->path;
    char *uri = xasprintf("%s%s", path[0] == '/' ? "file:" : "", path);
    set_property(environment, "map.input.file", uri);
    set_number(environment, "map.input.start", split->start);
    set_number(environment, "map.input.length", split->end - split->start);
    free(uri);
}

static void describe_attempt(struct environment *environment, const Pb__Task *task,
                             const char *attempt)
{
    struct attempt_id id;
    if (attempt && attempt_id_parse(attempt, &id)) {
        set_property(environment, "mapred.job.id", job_id_text(id.task.job).text);
        set_property(environment, "mapred.tip.id", task_id_text(id.task).text);
        set_property(environment, "mapred.task.id", attempt);
        set_number(environment, "mapred.task.partition", id.task.index);
    }
    set_property(environment, "mapred.task.is.map", task->map ? "true" : "false");
    if (task->map)
        describe_split(environment, task->map->split);
}

void environment_fill(struct environment *environment, const struct conf *conf,
                      const Pb__Task *task, const char *attempt, const char *temp_dir,
                      const char *output_dir)
{
    const char *name;
    for (char **variable = environ; *variable; variable++)
        set(environment, xstrdup(*variable));
    for (size_t i = 0; (name = conf_name_at(conf, i)); i++)
        set_property(environment, name, conf_get(conf, name));
    describe_attempt(environment, task, attempt);
    set_property(environment, "mapred.work.output.dir", output_dir);
    set_property(environment, "TMPDIR", temp_dir);
    for (size_t i = 0; (name = conf_name_at(conf, i)); i++)
        if (slice_starts_with(slice_of(name), SLICE(CMDENV_PREFIX)) && conf_get(conf, name))
            set(environment,
                xasprintf("%s=%s", name + strlen(CMDENV_PREFIX), conf_get(conf, name)));
}

void environment_free(struct environment *environment)
{
    for (size_t i = 0; i < environment->names.count; i++)
        free(environment->variables[i]);
    free(environment->variables);
    names_free(&environment->names);
    *environment = (struct environment){0};
}
