#include "host/cli/cli.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };
static const double QUIET_SECONDS = 1.0; // short work needs no bar
static const double REDRAW_SECONDS = 0.1;

static struct {
    char task[64];
    double started, drawn, done_at_start;
    bool visible;
} bar;

void qed_console_clear(void)
{
    if (bar.visible)
        (void)fputs("\r\033[K", stderr);
    bar.visible = false;
}

static void draw_bar(double fraction, double done, double rate, const char *unit)
{
    g_autoptr(GString) line = g_string_new(bar.task);
    if (fraction > 0) {
        g_string_append(line, " [");
        for (int i = 0; i < BAR_WIDTH; i++)
            g_string_append_c(line, i < fraction * BAR_WIDTH ? '#' : '-');
        g_string_append_printf(line, "] %3.0f%%", 100 * fraction);
    }
    g_string_append_printf(line, " %.0f %s, %.0f/s", done, unit, rate);
    if (fraction > 0 && rate > 0) {
        const long left = (long)(done * (1 - fraction) / fraction / rate);
        g_string_append_printf(line, ", %ld:%02ld left", left / 60, left % 60);
    }
    // With line wrapping off, a bar wider than the terminal still stays on its line.
    (void)fprintf(stderr, "\r\033[?7l%s\033[K\033[?7h", line->str);
    bar.visible = true;
}

static void show_progress(G_GNUC_UNUSED void *context, const char *task, double fraction,
                          double done, const char *unit)
{
    const double now = (double)g_get_monotonic_time() / G_USEC_PER_SEC;
    if (strncmp(task, bar.task, sizeof bar.task - 1) != 0) {
        g_strlcpy(bar.task, task, sizeof bar.task);
        bar.started = now;
        bar.done_at_start = done;
    }
    if (now - bar.started < QUIET_SECONDS || now - bar.drawn < REDRAW_SECONDS)
        return;
    bar.drawn = now;
    if (isatty(STDERR_FILENO))
        draw_bar(MIN(fraction, 1), done, (done - bar.done_at_start) / (now - bar.started), unit);
}

static void show_notice(G_GNUC_UNUSED void *context, const char *message)
{
    qed_console_clear();
    (void)fprintf(stderr, "qed: %s\n", message);
}

const qed_observer *qed_console(void)
{
    static const qed_observer console = {show_progress, show_notice, NULL};
    return &console;
}
