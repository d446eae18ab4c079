/* log_reader.h - reads attempts' logs for the pages. */
#pragma once

#include "common/base/buf.h"
#include "proto/logs.pb-c.h"

/* The caller frees the result with message_free. */
NEVER_NULL Pb__LogReply *log_reader_answer(const char *log_dir, const Pb__LogRequest *request);
