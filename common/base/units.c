#include "common/base/units.h"

#include <inttypes.h>
#include <stdio.h>

struct unit_text units_bytes(uint64_t bytes)
{
    static const char *const names[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    double amount = (double)bytes;
    int unit = 0;
    for (; amount >= 999.95; unit++)
        amount /= 1000;
    struct unit_text out;
    snprintf(out.text, sizeof out.text, "%.*f %s", unit > 0, amount, names[unit]);
    return out;
}

struct unit_text units_duration(uint64_t ms)
{
    uint64_t s = ms / 1000;
    struct unit_text out;
    if (s < 10)
        snprintf(out.text, sizeof out.text, "%.2f s", (double)ms / 1000);
    else if (s < 60)
        snprintf(out.text, sizeof out.text, "%" PRIu64 " s", s);
    else if (s < 3600)
        snprintf(out.text, sizeof out.text, "%" PRIu64 " min %02" PRIu64 " s", s / 60, s % 60);
    else
        snprintf(out.text, sizeof out.text, "%" PRIu64 " h %02" PRIu64 " min", s / 3600,
                 s / 60 % 60);
    return out;
}
