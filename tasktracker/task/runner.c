#include "tasktracker/task/runner.h"

#include "common/base/message.h"
#include "common/job/output.h"
#include "tasktracker/task/mapper.h"

struct task_runner {
    const struct job *job;
    struct mapper *mapper;
};

struct task_runner *task_runner_new(const struct job *job, struct error *err)
{
    struct mapper *mapper = mapper_new(job, err);
    if (!mapper)
        return NULL;
    struct task_runner *runner = xmalloc(sizeof *runner);
    *runner = (struct task_runner){job, mapper};
    return runner;
}

void task_runner_free(struct task_runner *runner)
{
    if (!runner)
        return;
    mapper_free(runner->mapper);
    free(runner);
}

static int run_into_file(struct task_runner *runner, const Pb__Task *task,
                         struct map_attempt *attempt, struct error *err)
{
    struct output_file *file = output_open_attempt(runner->job, task->output, err);
    if (!file)
        return -1;
    if (mapper_run(runner->mapper, attempt, output_sink(file), err) == 0)
        return output_finish(file, err);
    output_discard(file);
    return -1;
}

/* err is NULL if the attempt is done. */
static Pb__TaskReport *make_report(const struct map_attempt *attempt, const struct error *err)
{
    const struct split_result *result = &attempt->result;
    Pb__TaskReport report = PB__TASK_REPORT__INIT;
    Pb__Position entry = position_to_message(result->entry),
                 exit = position_to_message(result->exit);
    Pb__Failure failure;
    report.entry = result->has_entry ? &entry : NULL;
    if (!err) {
        report.outcome = PB__OUTCOME__OUTCOME_DONE;
        report.entry = &entry;
        report.exit = &exit;
        report.has_effect = true;
        report.effect = bytes_of_slice(buf_slice(&result->effect));
        report.tally = tally_to_message(&attempt->tally);
    } else if (result->gave_up) {
        report.outcome = PB__OUTCOME__OUTCOME_GAVE_UP;
    } else {
        report.outcome = PB__OUTCOME__OUTCOME_FAILED;
        failure = failure_of_error(err);
        failure.place = result->place;
        report.failure = &failure;
    }
    Pb__TaskReport *copy = message_copy(&report);
    message_free(report.tally);
    return copy;
}

Pb__TaskReport *task_runner_run(struct task_runner *runner, const Pb__Task *task,
                                struct task_host *host)
{
    struct map_attempt attempt = {.task = task->map, .host = host};
    struct error err;
    int rc = !task->map     ? error_set(&err, ERR_USAGE, "the task is of an unknown kind")
             : task->output ? run_into_file(runner, task, &attempt, &err)
                            : mapper_run(runner->mapper, &attempt, host->rows, &err);
    Pb__TaskReport *report = make_report(&attempt, rc < 0 ? &err : NULL);
    buf_free(&attempt.result.effect);
    tally_free(&attempt.tally);
    return report;
}
