/* process.h - starting a child, measuring it, and saying how it died. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "common/base/error.h"

/* Starts this program's CHILD_COMMAND in dir, as the leader of a new process group. *socket_fd is
 * our end of its socket, and does not block. Returns its id, or -1. */
MUST_CHECK pid_t process_spawn_child(const char *dir, int *socket_fd, struct error *err);
/* Likewise for `tagmill run`: the socket blocks, and the child inherits standard input and the
 * shell's other descriptors, which may be the job's inputs. */
MUST_CHECK pid_t process_spawn_local_child(int *socket_fd, struct error *err);
/* From a status of waitpid. */
void process_explain_death(int status, struct error *out);
/* Adds the end of the attempt's standard error, if it has any, to the text. */
void process_add_last_words(const char *stderr_path, struct error *why);

/* Tells the group and the resident bytes of each process of this host. */
void process_visit_memory(void (*visit)(void *owner, pid_t group, uint64_t bytes), void *owner);
