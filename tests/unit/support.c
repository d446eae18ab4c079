#include "tests/unit/support.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/base/files.h"

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" lacks \"%s\"", text, part);
}

void assert_slice_equal(struct slice actual, const char *expected)
{
    if (!slice_is(actual, expected))
        fail_msg("\"%.*s\" is not \"%s\"", SLICE_ARGS(actual), expected);
}

uint64_t rng_next(struct rng *rng)
{
    uint64_t x = rng->state += 0x9e3779b97f4a7c15U; /* SplitMix64 */
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

size_t rng_below(struct rng *rng, size_t limit)
{
    return rng_next(rng) % limit;
}

bool rng_chance(struct rng *rng, unsigned percent)
{
    return rng_below(rng, 100) < percent;
}

int temp_dir_setup(void **state)
{
    char *path = xasprintf("%s/tagmill-test-XXXXXX", files_temp_dir());
    *state = path;
    return mkdtemp(path) ? 0 : -1;
}

int temp_dir_teardown(void **state)
{
    struct error err;
    int rc = files_remove_tree(*state, &err);
    free(*state);
    return rc;
}

char *temp_file(const char *dir, const char *name, struct slice content)
{
    struct error err;
    char *path = xasprintf("%s/%s", dir, name);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    assert_true(fd >= 0);
    assert_ok(files_write_all(fd, content, path, &err), &err);
    assert_int_equal(close(fd), 0);
    return path;
}
