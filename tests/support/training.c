#include "tests/support/training.h"

#include <gio/gio.h>
#include <string.h>

char *notices_of(const char *command)
{
    g_auto(outcome) run = run_shell("%s", command);
    if (run.status != 0)
        fail_msg("%s failed: %s", command, run.err);
    assert_string_equal(run.out, "");
    return g_steal_pointer(&run.err);
}

void train(const char *command)
{
    g_free(notices_of(command));
}

double figure_in(const json_t *rows, int output)
{
    const json_t *all = json_array_get(rows, 0);
    return json_number_value(
        output == QED_HTER
            ? json_object_get(all, "pearson")
            : json_object_get(json_object_get(all, qed_output_names[output]), "mcc"));
}

json_t *evaluation_of(const char *model)
{
    return rows_of(SCORE "-m %s --format wmt -o found && qed eval test found --json", model);
}

void assert_knows(const char *model, unsigned wanted)
{
    g_autoptr(json_t) rows = evaluation_of(model);
    for (int output = 0; output < QED_OUTPUTS; output++) {
        const double figure = figure_in(rows, output);
        if (wanted >> output & 1 ? figure < 0.9 : figure > 0.6)
            fail_msg("%s has %g for %s", model, figure, qed_output_names[output]);
    }
}

// Kills `command`, a call of qed, when it has reported so many evaluations.
static void kill_after(const char *command, int evaluations)
{
    g_auto(GStrv) words = NULL;
    assert_true(g_shell_parse_argv(command, NULL, &words, NULL));
    g_free(words[0]);
    words[0] = g_strdup(QED_PROGRAM);
    g_autoptr(GSubprocess) process =
        g_subprocess_newv((const char *const *)words, G_SUBPROCESS_FLAGS_STDERR_PIPE, NULL);
    g_autoptr(GDataInputStream) lines =
        g_data_input_stream_new(g_subprocess_get_stderr_pipe(process));
    while (evaluations > 0) {
        g_autofree char *line = g_data_input_stream_read_line(lines, NULL, NULL, NULL);
        assert_non_null(line);
        evaluations -= strstr(line, ", epoch ") != NULL;
    }
    g_subprocess_force_exit(process);
    assert_true(g_subprocess_wait(process, NULL, NULL));
    assert_true(g_subprocess_get_if_signaled(process));
}

void assert_resumes(const char *command)
{
    g_autofree char *alone = g_strconcat("rm -rf alone out;", command, "&& mv out alone", NULL);
    g_autofree char *careful = g_strconcat(command, " --checkpoint-every 0", NULL);
    train(alone);
    for (int i = 0; i < 3; i++)
        kill_after(careful, 2);
    assert_exits(command, 0, "going on from step");
    assert_prints("for file in alone/*; do cmp $file out/${file#*/}; done; ! ls out | grep unfin",
                  "");
}
