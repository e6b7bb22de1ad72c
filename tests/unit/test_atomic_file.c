#include "host/base/atomic_file.h"
#include "tests/support/support.h"

static void write_through(const char *path, const char *text, bool commit)
{
    g_autoptr(qed_atomic_file) file = qed_atomic_file_open(path, NULL);
    assert_non_null(file);
    assert_true(fputs(text, qed_atomic_file_stream(file)) >= 0);
    assert_true(commit ? qed_atomic_file_commit(file, NULL) : qed_atomic_file_sync(file, NULL));
}

static void abandoned_data_leaves_no_trace(G_GNUC_UNUSED void **state)
{
    write_text("out", "old");
    write_through("out", "new", false);
    g_auto(outcome) left = run_shell("ls -A; cat out");
    assert_string_equal(left.out, "out\nold");
}

static void commit_keeps_links_and_permissions(G_GNUC_UNUSED void **state)
{
    g_auto(outcome) made = run_shell("echo old > real; chmod 600 real; ln -s real link");
    write_through("link", "new", true);
    g_auto(outcome) left = run_shell("readlink link; stat -c %%a real; cat real");
    assert_string_equal(left.out, "real\n600\nnew");
}

static void full_disk_is_reported(G_GNUC_UNUSED void **state)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(qed_atomic_file) file = qed_atomic_file_open("/dev/full", &error);
    assert_true(fputs("text", qed_atomic_file_stream(file)) >= 0);
    assert_false(qed_atomic_file_commit(file, &error));
    assert_contains(error->message, "/dev/full: No space left");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(abandoned_data_leaves_no_trace),
        scratch_test(commit_keeps_links_and_permissions),
        scratch_test(full_disk_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
