/* hostile.h - well-formed documents that are made to fool a splitter, and what libxml2's own
 * parser finds in them. Records are <r> and <q>. */
#pragma once

#include "common/base/buf.h"
#include "tests/unit/support.h"

void hostile_document(struct rng *rng, struct buf *out);

/* Appends a TSV line for each record: $key, @a, its string value, and the string value of its first
 * <t> child. With a parent, only elements in an element of that name are records. */
void hostile_expected_rows(struct slice document, const char *parent, struct buf *out);
