#include "client/command.h"

/* Each is defined in the file of its name. They are listed in this order. */

const struct command *const commands[] = {
    NULL,
};
