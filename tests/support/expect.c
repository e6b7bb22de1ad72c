#include "tests/support/expect.h"

void assert_prints(const char *command, const char *out)
{
    g_auto(outcome) run = run_shell("%s", command);
    if (run.status != 0)
        fail_msg("%s failed: %s%s", command, run.out, run.err);
    assert_string_equal(run.out, out);
}

void assert_exits(const char *command, int status, const char *message)
{
    g_auto(outcome) run = run_shell("%s", command);
    assert_contains(run.err, message);
    assert_int_equal(run.status, status);
}
