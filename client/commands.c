#include "client/command.h"

/* Each is defined in the file of its name, or in daemons.c. They are listed in this order. */
extern const struct command command_run, command_inspect;
extern const struct command command_submit, command_job, command_getconf;
extern const struct command command_streaming;
extern const struct command command_plan, command_task, command_task_share, command_commit;
extern const struct command command_jobtracker, command_tasktracker, command_task_child;

const struct command *const commands[] = {
    &command_run,        &command_inspect,
    &command_submit,     &command_job,
    &command_streaming,  &command_plan,
    &command_task,       &command_task_share,
    &command_commit,     &command_getconf,
    &command_jobtracker, &command_tasktracker,
    &command_task_child, NULL,
};
