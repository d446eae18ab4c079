/* The input is a byte that picks a job, a byte for the split size, and a file. */
#include "tests/fuzz/two_ways.h"

#include "common/base/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const jobs[][6] = {
    {"elementName", "r", "tagmill.columns", "$offset,.,@a,b/text(),$record"},
    {"elementName", "r,+g", "tagmill.columns", "$key,count(.//node()),.//@*"},
    {"elementName", "/d/*,g/r", "tagmill.columns", ".,b/following::node()"},
    {"elementName", "r", "tagmill.columns", "$parent/@a,$parent/../@*,$root,$root/@a"},
    {"elementName", "p:r", "tagmill.columns", "p:b,lang('en')", "tagmill.namespaces", "p=u"},
    {"elementName", "r", "tagmill.columns", "$root/b"},
    {"xmlinput.start", "<r", "xmlinput.end", "r>", "tagmill.columns", "$key,."},
    {"mapreduce.input.multilineinputformat.startstr", "<r", "tagmill.columns", "$key,$record"},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { SKIPS = 0x40, ALLOWS_CUT = 0x80, MOST_SPLITS = 24 };
    if (size < 2)
        return 0;
    const char *properties[6 + ARRAY_LEN(jobs[0]) + 1] = {
        "tagmill.bad.records",           data[0] & SKIPS ? "skip" : "fail",
        "tagmill.input.allow.truncated", data[0] & ALLOWS_CUT ? "true" : "false",
        "tagmill.input.max.depth",       "12"};
    memcpy(&properties[6], jobs[data[0] % ARRAY_LEN(jobs)], sizeof jobs[0]);
    read_two_ways((struct slice){(const char *)data + 2, size - 2},
                  data[0] & (SKIPS | ALLOWS_CUT | (ARRAY_LEN(jobs) - 1)), properties,
                  1 + data[1] + size / MOST_SPLITS);
    return 0;
}
