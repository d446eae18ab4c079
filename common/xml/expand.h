/* expand.h - writes what a DTD adds into a record's text, so that nothing behind the reader needs
 * to know of DTDs. Each function returns 1 if it has replaced the content of out with a new text
 * for the record, and 0 if the record is right as it stands. */
#pragma once

#include "common/base/buf.h"
#include "common/xml/dtd.h"
#include "common/xml/index.h"

/* Replaces references to declared entities. Fails with an ERR_BAD_INPUT on one that is external or
 * refers to itself, and once the text grows past both a MiB and max_ratio times its own size. */
MUST_CHECK int xml_expand_entities(struct xml_subsets subsets, struct slice text,
                                   uint64_t max_ratio, struct buf *out, struct error *err);

/* Gives the indexed elements their default attributes, which may refer to entities, and collapses
 * the spaces in lists of tokens. len is that of the indexed text. Fails as above. */
MUST_CHECK int xml_apply_attribute_rules(struct xml_subsets subsets, const struct xml_index *index,
                                         size_t len, uint64_t max_ratio, struct buf *out,
                                         struct error *err);
