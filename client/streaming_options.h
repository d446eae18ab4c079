/* streaming_options.h - Hadoop Streaming's command line, as properties. */
#pragma once

#include "client/command.h"

extern const struct command_option streaming_options[];

/* The properties of a call of "tagmill streaming", which the caller frees. */
struct conf *streaming_conf(const struct invocation *call, struct error *err);
