/* plugin_probe.h - finds out what a job's plugin holds, before the job is made. */
#pragma once

#include "common/conf/conf.h"

/* Loads the library in a process of its own, and sets PLUGIN_REDUCES_PROPERTY. Does nothing for a
 * job without one. Call it before any thread is started. */
MUST_CHECK int plugin_probe(struct conf *conf, struct error *err);
