#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/files.h"
#include "common/base/message.h"
#include "common/fs/fs.h"
#include "tests/unit/packing.h"

static int enter_tree(void **state)
{
    struct error err;
    if (temp_dir_setup(state) < 0 || chdir(*state) < 0 || files_make_dirs("d/a", 0700, &err) < 0 ||
        files_make_dirs("d/_logs", 0700, &err) < 0)
        return -1;
    const char *names[] = {"d/b.xml",  "d/B.xml",   "d/a/z.xml", "d/\xc3\xa9.xml", "d/_SUCCESS",
                           "d/.b.crc", "d/_logs/x", "x[1].xml",  "x1.xml"};
    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        free(temp_file(".", names[i], SLICE("0123456789")));
    return 0;
}

static int leave_tree(void **state)
{
    return chdir("/") < 0 ? -1 : temp_dir_teardown(state);
}

static void assert_lists(const char *pattern, const char *expected)
{
    struct buf names = {0};
    Pb__Plan *plan = plan_listing(pattern);
    for (size_t i = 0; i < plan->n_inputs; i++) {
        buf_printf(&names, "%s%s", i ? " " : "", plan->inputs[i]->name);
        assert_int_equal(plan->inputs[i]->path[0], '/');
        assert_int_equal(access(plan->inputs[i]->path, R_OK), 0);
    }
    assert_string_equal(buf_text(&names), expected);
    buf_free(&names);
    message_free(plan);
}

static void assert_not_listed(const char *pattern, const char *cause)
{
    struct error err;
    Pb__Plan *plan = plan_new();
    assert_int_equal(fs_list_inputs(NULL, pattern, plan, &err), -1);
    assert_contains(err.text, cause);
    assert_int_equal(plan->n_inputs, 0);
    message_free(plan);
}

static void directories_are_read_in_byte_order_without_hidden_names(void **state)
{
    (void)state;
    assert_lists("d", "d/B.xml d/a/z.xml d/b.xml d/\xc3\xa9.xml");
    assert_lists("./d/a/", "./d/a/z.xml");
    assert_lists("d/_SUCCESS", "d/_SUCCESS");
    assert_lists("d/_logs", "d/_logs/x");
    assert_int_equal(mkdir("empty", 0700), 0);
    assert_lists("empty", "");
}

static void globs_match_as_in_hadoop(void **state)
{
    (void)state;
    assert_lists("d/*", "d/B.xml d/a/z.xml d/b.xml d/\xc3\xa9.xml");
    assert_lists("d/?.xml", "d/B.xml d/b.xml d/\xc3\xa9.xml");
    assert_lists("*/*/*", "d/a/z.xml");
    assert_lists("d/{b,missing,B,[a-b]}.xml", "d/B.xml d/b.xml");
    assert_lists("{d/{a,gone}/*,x1.xml}", "d/a/z.xml x1.xml");
    assert_lists("d/[^B].xml", "d/b.xml d/\xc3\xa9.xml");
    assert_lists("d/[!b].xml", "d/B.xml d/\xc3\xa9.xml");
    assert_lists("x[1].xml", "x[1].xml");
    assert_lists("x\\[*", "x[1].xml");
    assert_lists("d/_logs/*", "d/_logs/x");
    assert_not_listed("d/.*", "matches 0 files");
}

static void only_file_urls_are_read(void **state)
{
    char *url = xasprintf("file://%s/x1.xml", (char *)*state);
    assert_lists(url, url);
    free(url);
    assert_not_listed("scheme://none/key", "scheme:// URLs are not supported");
}

static void what_cannot_be_listed_is_an_error(void **state)
{
    (void)state;
    assert_not_listed("missing.xml", "\"missing.xml\": No such file");
    assert_int_equal(symlink("..", "d/a/up"), 0);
    assert_not_listed("d", "\"d/a/up\" is a loop");
    assert_int_equal(symlink("nowhere", "d/C"), 0);
    assert_not_listed("d", "\"d/C\": No such file");
    assert_int_equal(mkfifo("d/A", 0600), 0);
    assert_not_listed("d", "\"d/A\" is neither a file nor a directory");
}

static void an_unreadable_directory_is_an_error(void **state)
{
    enum { NOBODY = 65534 };
    uid_t user = geteuid();
    assert_int_equal(chmod(*state, 0755) | chmod("d", 0755) | chmod("d/a", 0), 0);
    assert_int_equal(seteuid(user == 0 ? NOBODY : user), 0);
    assert_not_listed("d/a", "Permission denied");
    assert_not_listed("d/*/*.xml", "Permission denied");
    assert_int_equal(seteuid(user) | chmod("d/a", 0700), 0);
}

static void a_file_that_changes_is_bad_input(void **state)
{
    (void)state;
    struct error err;
    char bytes[16];
    Pb__Plan *plan = plan_listing("x1.xml");
    struct fs_file *file = fs_open(plan->inputs[0], &err);
    assert_int_equal(fs_read(file, 7, bytes, sizeof bytes, &err), 3);
    assert_memory_equal(bytes, "789", 3);
    assert_int_equal(fs_read(file, 11, bytes, sizeof bytes, &err), 0);
    assert_int_equal(utimensat(AT_FDCWD, "x1.xml", (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    assert_null(fs_open(plan->inputs[0], &err));
    assert_int_equal(err.kind, ERR_BAD_INPUT);
    assert_int_equal(truncate("x1.xml", 5), 0);
    assert_int_equal(fs_read(file, 0, bytes, sizeof bytes, &err), -1);
    assert_int_equal(fs_close(file, &err), -1);
    assert_contains(err.text, "has changed");
    message_free(plan);
}

static void standard_input_is_read_from_where_it_stands(void **state)
{
    (void)state;
    struct error err;
    int fd = open("x1.xml", O_RDONLY | O_CLOEXEC);
    assert_int_equal(lseek(fd, 4, SEEK_SET), 4);
    assert_int_equal(dup2(fd, STDIN_FILENO), STDIN_FILENO);
    Pb__Plan *plan = plan_listing("-");
    const Pb__Input *input = plan->inputs[0];
    assert_true(input->is_stream && input->size == 0);
    assert_string_equal(input->name, "-");
    const char *codec;
    assert_ok(source_probe(input, &codec, &err), &err);
    assert_null(codec);
    assert_unpacked(unpack_source(source_open(input, &err), 4), SLICE("456789"));
    assert_int_equal(close(fd), 0);
    message_free(plan);
}

#define IN_TREE(test) cmocka_unit_test_setup_teardown(test, enter_tree, leave_tree)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_TREE(directories_are_read_in_byte_order_without_hidden_names),
        IN_TREE(globs_match_as_in_hadoop),
        IN_TREE(only_file_urls_are_read),
        IN_TREE(what_cannot_be_listed_is_an_error),
        IN_TREE(an_unreadable_directory_is_an_error),
        IN_TREE(a_file_that_changes_is_bad_input),
        IN_TREE(standard_input_is_read_from_where_it_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
