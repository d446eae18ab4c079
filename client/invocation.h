/* invocation.h - takes a command's words apart. */
#pragma once

#include "client/command.h"

/* argv is what follows the command's name, and ends with NULL. config is the argument of --config,
 * or NULL. Call invocation_free afterwards, also on failure. */
MUST_CHECK int invocation_parse(struct invocation *call, const struct command *command,
                                const char *config, char **argv, struct error *err);
void invocation_free(struct invocation *call);
