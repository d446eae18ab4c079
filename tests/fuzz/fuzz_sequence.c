/* The input is a byte for the options and the split size, and a SequenceFile. */
#include "tests/fuzz/two_ways.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { SKIPS = 0x40, ALLOWS_CUT = 0x80, MOST_SPLITS = 24 };
    if (size < 1)
        return 0;
    /* clang-format off */
    const char *properties[] = {
        "tagmill.input.sequence", "true",
        "tagmill.input.max.record.size", "2K",
        "tagmill.bad.records", data[0] & SKIPS ? "skip" : "fail",
        "tagmill.input.allow.truncated", data[0] & ALLOWS_CUT ? "true" : "false",
        NULL};
    /* clang-format on */
    read_two_ways((struct slice){(const char *)data + 1, size - 1}, data[0] / SKIPS, properties,
                  1 + data[0] % SKIPS + size / MOST_SPLITS);
    return 0;
}
