#include "tests/support/support.h"

#include <glib/gstdio.h>
#include <string.h>
#include <sys/wait.h>

// However a test is started, it leaves the user's caches alone. All tests share these, so that a
// kernel compiles once.
__attribute__((constructor)) static void use_test_caches(void)
{
    g_setenv("QED_HOME", QED_TEST_CACHES "/qed", true);
    g_setenv("POCL_CACHE_DIR", QED_TEST_CACHES "/pocl", true);
}

void check_near(double actual, double expected, double tolerance, const char *file, int line)
{
    if (fabs(actual - expected) <= tolerance)
        return;
    print_error("%.9g is not within %g of %.9g\n", actual, tolerance, expected);
    _fail(file, line);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" does not contain \"%s\"\n", text ? text : "(null)", part);
    _fail(file, line);
}

int enter_scratch(void **state)
{
    *state = g_dir_make_tmp("qed-test-XXXXXX", NULL);
    return *state ? g_chdir(*state) : -1;
}

int leave_scratch(void **state)
{
    g_autofree char *folder = *state;
    g_autofree char *quoted = g_shell_quote(folder);
    if (g_chdir("/") != 0)
        return -1;
    g_auto(outcome) removal = run_shell("rm -rf %s", quoted);
    return removal.status;
}

void write_bytes(const char *path, const void *bytes, size_t length)
{
    assert_true(g_file_set_contents_full(path, bytes, (gssize)length,
                                         G_FILE_SET_CONTENTS_CONSISTENT, 0666, NULL));
}

void write_text(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

char *read_text(const char *path)
{
    char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        fail_msg("cannot read %s", path);
    return text;
}

char *shared_data(const char *name)
{
    g_autofree char *folder = g_build_filename(QED_SOURCE_DIR, "..", "shared", "data", NULL);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        g_free(g_steal_pointer(&folder));
        skip();
    }
    return g_build_filename(folder, name, NULL);
}

outcome run_shell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *folder = g_path_get_dirname(QED_PROGRAM);
    g_autofree char *path = g_strconcat(folder, ":", g_getenv("PATH"), NULL);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "PATH", path, true);
    char *argv[] = {"/bin/sh", "-c", command, NULL};
    outcome result = {0};
    int status = 0;
    assert_true(g_spawn_sync(NULL, argv, environment, G_SPAWN_DEFAULT, NULL, NULL, &result.out,
                             &result.err, &status, NULL));
    result.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return result;
}

void outcome_clear(outcome *result)
{
    g_free(result->out);
    g_free(result->err);
}
