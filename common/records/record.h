/* record.h - what a record reader hands to the mapper. All of it lasts until the next record. */
#pragma once

#include "common/xml/filter.h"
#include "common/xml/index.h"

struct record {
    struct slice raw;  /* $record: its text in UTF-8, which is not yet checked */
    struct slice key;  /* $key: not yet checked either */
    struct slice file; /* $file */
    uint64_t offset;   /* $offset: of its first byte, in decompressed bytes */
    const struct xml_index *xml;
};

/* What a job reads of its records. A reader may leave out the rest, and a guess about the rest
 * never makes a split run again. */
struct record_needs {
    const struct xml_filter *filter; /* never NULL */
    bool xml; /* any node; without it, record.xml may have nothing but its decoder */
    bool offset;
};
