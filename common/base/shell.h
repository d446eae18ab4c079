/* shell.h - words for commands that people paste into sh. */
#pragma once

#include "common/base/buf.h"

/* Appends word, in quotes unless it needs none. */
void shell_add_word(struct buf *out, const char *word);
