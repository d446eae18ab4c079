/* log.h - a daemon's log: lines on standard error, led by the time and a level. Any thread. */
#pragma once

#include "common/base/error.h"

void log_info(const char *format, ...) PRINTF_LIKE(1, 2);
void log_warning(const char *format, ...) PRINTF_LIKE(1, 2);
/* A warning of the context, the error's text and its hint. */
void log_error(const struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
