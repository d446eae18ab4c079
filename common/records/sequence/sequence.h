/* sequence.h - what the rest of the program must know of SequenceFiles. */
#pragma once

#include "common/base/slice.h"
#include "common/conf/conf.h"

#define SEQUENCE_PROPERTY "tagmill.input.sequence"
#define SEQUENCE_COLUMNS_PROPERTY "tagmill.input.sequence.columns"

/* If head is the start of a SequenceFile, makes conf's records its pairs, and returns true. */
bool sequence_choose(struct conf *conf, struct slice head);
/* For a job that reads SequenceFiles: of each MapFile among the inputs, keeps only the data. */
void sequence_drop_indexes(const struct conf *conf, Pb__Plan *plan);
