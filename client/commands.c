#include "client/command.h"

/* Each is defined in the file of its name. They are listed in this order. */
extern const struct command command_run;

const struct command *const commands[] = {
    &command_run,
    NULL,
};
