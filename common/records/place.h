/* place.h - the text around a fault in the input. Private to common/records. */
#pragma once

#include "common/records/walk.h"

/* For the error that has just ended the walk. NULL unless it is the input's fault and names a byte.
 * The caller frees the result with message_free. */
Pb__Place *place_of_fault(const struct walk *walk, const struct error *err);
