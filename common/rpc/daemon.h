/* daemon.h - what both daemons do as they start. */
#pragma once

#include "common/conf/conf.h"

/* The absolute form of a property that names a path, which the caller frees. */
char *daemon_path(const struct conf *conf, const char *property, struct error *err);
/* $TAGMILL_LOG_DIR, else a directory of hadoop.tmp.dir. The caller frees the result. */
char *daemon_log_dir(const struct conf *conf, struct error *err);
/* Makes dir, and locks it until *fd is closed or the process ends. Returns 1 if it now holds the
 * lock, 0 if another process does, or -1. */
MUST_CHECK int daemon_lock_dir(const char *dir, int *fd, struct error *err);

/* Raises the limit on descriptors as far as it may: each peer takes one. */
void daemon_allow_many_files(void);

/* Says that the daemon listens: writes its name and the address of its pages, a line each, to
 * tagmill.daemon.ready.file, if that is set. */
MUST_CHECK int daemon_announce(const struct conf *conf, const char *name, const char *url,
                               struct error *err);
