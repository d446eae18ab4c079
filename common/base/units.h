/* units.h - sizes and durations as people read them. */
#pragma once

#include <stdint.h>

struct unit_text {
    char text[32];
};

/* "512 B", "3.7 MB": powers of 1000, as rates are given. */
struct unit_text units_bytes(uint64_t bytes);
/* "0.25 s", "42 s", "3 min 05 s", "2 h 10 min". */
struct unit_text units_duration(uint64_t ms);
