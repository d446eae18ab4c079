#include <inttypes.h>

#include "tests/sim/world.h"

static struct world_shape random_shape(uint64_t seed, uint32_t stormy_steps)
{
    static const size_t sizes[] = {1, 3, 10, 40, 150};
    static const unsigned decoys[] = {0, 5, 100}, declarations[] = {0, 5, 50};
    struct rng rng = {~seed};
    struct world_shape shape = {.stormy_steps = stormy_steps};
    shape.corpus.files = 1 + rng_below(&rng, 4);
    shape.corpus.split_size = RNG_PICK(&rng, sizes);
    shape.corpus.max_file_size = rng_below(&rng, 20 * shape.corpus.split_size);
    shape.corpus.record_size = RNG_PICK(&rng, sizes);
    shape.corpus.decoy_percent = RNG_PICK(&rng, decoys);
    shape.corpus.declaration_percent = RNG_PICK(&rng, declarations);
    shape.corpus.has_faults = rng_chance(&rng, 20);
    shape.jobs = 1 + rng_below(&rng, 3);
    shape.trackers = 1 + rng_below(&rng, 4);
    shape.slots = 1 + rng_below(&rng, 3);
    shape.drops_history = rng_chance(&rng, 30);
    shape.window = shape.drops_history ? 1 + rng_below(&rng, 6) : 0;
    return shape;
}

static struct world_result run_soundly(const struct world_shape *shape, uint64_t seed)
{
    struct world_result result = world_run(shape, seed);
    if (result.violation)
        fail_msg("seed %" PRIu64 " breaks the promise that %s", seed, result.violation);
    return result;
}

static void run_histories(uint32_t stormy_steps)
{
    for (uint64_t seed = 1; seed <= 1000; seed++) {
        struct world_shape shape = random_shape(seed, stormy_steps);
        run_soundly(&shape, seed);
    }
}

static void any_timing_gives_the_sequential_result(void **state)
{
    (void)state;
    run_histories(0);
}

static void so_do_crashes_losses_and_restarts(void **state)
{
    (void)state;
    run_histories(300);
}

/* A split is scanned twice unconfirmed, for two splits' length at most, and once confirmed. */
static void the_worst_inputs_take_linear_work(void **state)
{
    (void)state;
    static const size_t record_sizes[] = {3, 50, 1000, 100000};
    for (uint64_t seed = 0; seed < 2 * ARRAY_LEN(record_sizes); seed++) {
        struct world_shape shape = {.jobs = 1, .trackers = 8, .slots = 32};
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
    struct world_shape shape = {.jobs = 1, .trackers = 4, .slots = 4};
    shape.corpus = (struct corpus_shape){
        .files = 1, .max_file_size = 50000, .split_size = 500, .record_size = 10};
    struct world_result result = run_soundly(&shape, 1);
    assert_in_range(result.scanned_bytes, result.input_bytes, result.input_bytes * 103 / 100);
}

static enum context_verdict fold_carelessly(struct slice before, struct slice effect,
                                            struct buf *after)
{
    return corpus_fold(before, effect, after) == CONTEXT_BROKEN ? CONTEXT_BROKEN : CONTEXT_HOLDS;
}

static void a_scheduler_that_commits_stale_rows_is_caught(void **state)
{
    (void)state;
    const char *violation = NULL;
    for (uint64_t seed = 1; seed <= 100 && !violation; seed++) {
        struct world_shape shape = random_shape(seed, 0);
        shape.fold = fold_carelessly;
        violation = world_run(&shape, seed).violation;
    }
    assert_non_null(violation);
    assert_contains(violation, "only the rows of a sequential read");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_timing_gives_the_sequential_result),
        cmocka_unit_test(so_do_crashes_losses_and_restarts),
        cmocka_unit_test(the_worst_inputs_take_linear_work),
        cmocka_unit_test(good_guesses_scan_little_twice),
        cmocka_unit_test(a_scheduler_that_commits_stale_rows_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
