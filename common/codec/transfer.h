/* transfer.h - one call of a compression library: the bytes that it may take, the room that it
 * may fill, and how much of each it did. */
#pragma once

#include "common/base/slice.h"

/* Some of the libraries count in 32 bits, so neither side is ever longer. */
enum { TRANSFER_LIMIT = 1 << 30 };

struct transfer {
    struct slice in;
    char *out;
    size_t room;
    size_t taken, given;
};

enum transfer_result { TRANSFER_MORE, TRANSFER_ENDED, TRANSFER_FAILED };
