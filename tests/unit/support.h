/* support.h - cmocka, and what most unit tests need beside it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/base/alloc.h"
#include "common/base/error.h"
#include "common/base/slice.h"

/* Fails with err's text unless call returns 0 or more. */
#define assert_ok(call, err)                                                                       \
    do {                                                                                           \
        if ((call) < 0)                                                                            \
            fail_msg("%s: %s", #call, (err)->text);                                                \
    } while (0)

void assert_contains(const char *text, const char *part);
void assert_slice_equal(struct slice actual, const char *expected);

/* A seeded generator: the same seed gives the same numbers everywhere. */
struct rng {
    uint64_t state;
};
uint64_t rng_next(struct rng *rng);
size_t rng_below(struct rng *rng, size_t limit);
bool rng_chance(struct rng *rng, unsigned percent);
#define RNG_PICK(rng, array) ((array)[rng_below(rng, ARRAY_LEN(array))])

/* cmocka fixtures: *state is the path of a new directory, removed afterwards. */
int temp_dir_setup(void **state);
int temp_dir_teardown(void **state);
/* Writes dir/name and returns its path, which the caller frees. */
char *temp_file(const char *dir, const char *name, struct slice content);
