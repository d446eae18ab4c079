#include <inttypes.h>

#include "tests/sim/world.h"

#ifdef __SANITIZE_ADDRESS__
enum { HISTORIES = 1000 };
#else
enum { HISTORIES = 10000 };
#endif

static struct world_result run_soundly(const struct world_shape *shape, uint64_t seed)
{
    struct world_result result = world_run(shape, seed);
    if (result.violation)
        fail_msg("seed %" PRIu64 " breaks the promise that %s", seed, result.violation);
    return result;
}

static void any_timing_gives_the_sequential_result(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= HISTORIES / 10; seed++) {
        struct world_shape shape = world_random_shape(seed, 0);
        run_soundly(&shape, seed);
    }
}

/* TAGMILL_HISTORIES asks for more of them. */
static void so_do_crashes_losses_and_restarts(void **state)
{
    (void)state;
    const char *wish = getenv("TAGMILL_HISTORIES");
    uint64_t count = wish ? strtoull(wish, NULL, 10) : HISTORIES, histories_with[HAPPENINGS] = {0};
    for (uint64_t seed = 1; seed <= count; seed++) {
        struct world_shape shape = world_random_shape(seed, 300);
        struct world_result result = run_soundly(&shape, seed);
        for (size_t i = 0; i < HAPPENINGS; i++)
            histories_with[i] += result.happened[i] > 0;
    }
    assert_in_range(histories_with[JOB_SUCCEEDED], count * 2 / 3, count);
    for (size_t i = 0; i < HAPPENINGS; i++)
        if (histories_with[i] < count / 50)
            fail_msg("happening %zu is in only %" PRIu64 " histories", i, histories_with[i]);
}

/* A split is scanned twice unconfirmed, for two splits' length at most, and once confirmed. */
static void the_worst_inputs_take_linear_work(void **state)
{
    (void)state;
    static const size_t record_sizes[] = {3, 50, 1000, 100000};
    for (uint64_t seed = 0; seed < 2 * ARRAY_LEN(record_sizes); seed++) {
        struct world_shape shape = {.jobs = 1, .trackers = 8, .slots = 32, .max_attempts = 1};
        shape.corpus = (struct corpus_shape){.files = 1,
                                             .max_file_size = 10000,
                                             .split_size = 10,
                                             .record_size = record_sizes[seed / 2],
                                             .decoy_percent = seed % 2 ? 100 : 0,
                                             .declaration_percent = 50};
        struct world_result result = run_soundly(&shape, seed);
        assert_in_range(result.scanned_bytes, result.input_bytes, 5 * result.input_bytes);
    }
}

static void good_guesses_scan_little_twice(void **state)
{
    (void)state;
    struct world_shape shape = {.jobs = 1, .trackers = 4, .slots = 4, .max_attempts = 1};
    shape.corpus = (struct corpus_shape){
        .files = 1, .max_file_size = 50000, .split_size = 500, .record_size = 10};
    struct world_result result = run_soundly(&shape, 1);
    assert_in_range(result.scanned_bytes, result.input_bytes, result.input_bytes * 103 / 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_timing_gives_the_sequential_result),
        cmocka_unit_test(so_do_crashes_losses_and_restarts),
        cmocka_unit_test(the_worst_inputs_take_linear_work),
        cmocka_unit_test(good_guesses_scan_little_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
