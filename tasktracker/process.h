/* process.h - starting a child, and saying how it died. */
#pragma once

#include <sys/types.h>

#include "common/base/error.h"

/* Starts this program's CHILD_COMMAND in dir, as the leader of a new process group. *socket_fd is
 * our end of its socket, and does not block. Returns its id, or -1. */
MUST_CHECK pid_t process_spawn_child(const char *dir, int *socket_fd, struct error *err);
/* From a status of waitpid, and the end of the attempt's standard error. */
void process_explain_death(int status, const char *stderr_path, struct error *out);
