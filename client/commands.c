#include "client/command.h"

/* Each is defined in the file or directory of its name, or in steps/, daemons.c or hadoop_only.c.
 * They are listed in this order. */
extern const struct command command_run, command_inspect;
extern const struct command command_submit, command_job, command_getconf;
extern const struct command command_streaming;
extern const struct command command_plan, command_task, command_task_share, command_commit;
extern const struct command command_fs, command_dfs, command_distcp;
extern const struct command command_namenode, command_datanode, command_fsck, command_jar;
extern const struct command command_jobtracker, command_tasktracker, command_task_child;

const struct command *const commands[] = {
    &command_run,  &command_inspect, &command_submit,     &command_job,         &command_streaming,
    &command_plan, &command_task,    &command_task_share, &command_commit,      &command_fs,
    &command_dfs,  &command_distcp,  &command_namenode,   &command_datanode,    &command_fsck,
    &command_jar,  &command_getconf, &command_jobtracker, &command_tasktracker, &command_task_child,
    NULL,
};
