#include "host/training/curve.h"

#include "host/base/atomic_file.h"

#include <math.h>

enum { PLOT_WIDTH = 300, PLOT_HEIGHT = 180, MARGIN = 55, LEGEND = 100, TICKS = 4 };
enum { CELL_WIDTH = PLOT_WIDTH + MARGIN + LEGEND, CELL_HEIGHT = PLOT_HEIGHT + 2 * MARGIN };
enum { LOSS = QED_OUTPUTS }; // a series beside the metrics

static const char *const colours[] = {"#0072b2", "#009e73", "#cc79a7", "#d55e00", "#444444"};

struct qed_curves {
    char *path;
    qed_word_metric metric;
    GPtrArray *names, *stages;
};

const char *qed_metric_name(qed_word_metric metric, int output)
{
    static const char *const of_words[QED_WORD_METRICS] = {"words MCC", "words F1-mult",
                                                           "pooled MCC"};
    static const char *const of_others[QED_OUTPUTS] = {NULL, "gaps MCC", "source MCC", "Pearson"};
    return output == QED_MT_WORDS ? of_words[metric] : of_others[output];
}

qed_curves *qed_curves_new(const char *path, qed_word_metric metric)
{
    qed_curves *curves = g_new(qed_curves, 1);
    *curves = (qed_curves){g_strdup(path), metric, g_ptr_array_new_with_free_func(g_free),
                           g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    return curves;
}

void qed_curves_free(qed_curves *curves)
{
    if (!curves)
        return;
    g_free(curves->path);
    g_ptr_array_unref(curves->names);
    g_ptr_array_unref(curves->stages);
    g_free(curves);
}

GArray *qed_curves_begin(qed_curves *curves, const char *name)
{
    GArray *marks = g_array_new(false, false, sizeof(qed_mark));
    g_ptr_array_add(curves->names, g_strdup(name));
    g_ptr_array_add(curves->stages, marks);
    return marks;
}

static double value_at(const GArray *marks, unsigned index, int series)
{
    const qed_mark *mark = &g_array_index(marks, qed_mark, index);
    return series == LOSS ? mark->loss : mark->metrics[series];
}

typedef struct {
    double epochs, low, high;
} axes;

static axes fit_axes(const GArray *marks, int first, int end)
{
    axes a = {1e-9, 0, 0.1};
    for (unsigned i = 0; i < marks->len; i++)
        for (int series = first; series < end; series++) {
            a.epochs = fmax(a.epochs, g_array_index(marks, qed_mark, i).epoch);
            a.low = fmin(a.low, floor(value_at(marks, i, series) * 5) / 5);
            a.high = fmax(a.high, ceil(value_at(marks, i, series) * 5) / 5);
        }
    return a;
}

static void draw_axes(GString *svg, axes a)
{
    for (int tick = 0; tick <= TICKS; tick++) {
        const int x = PLOT_WIDTH * tick / TICKS, y = PLOT_HEIGHT - PLOT_HEIGHT * tick / TICKS;
        g_string_append_printf(
            svg,
            "<path d='M0 %dH%d' stroke='#ddd'/><text x='-6' y='%d' text-anchor='end'>%.2f</text>"
            "<text x='%d' y='%d' text-anchor='middle'>%.3g</text>\n",
            y, PLOT_WIDTH, y + 4, a.low + (a.high - a.low) * tick / TICKS, x, PLOT_HEIGHT + 16,
            a.epochs * tick / TICKS);
    }
    g_string_append_printf(svg, "<text x='%d' y='%d' text-anchor='middle'>epochs</text>\n",
                           PLOT_WIDTH / 2, PLOT_HEIGHT + 32);
}

static void draw_series(GString *svg, const GArray *marks, int series, const char *name, int place,
                        axes a)
{
    g_autoptr(GString) points = g_string_new(NULL);
    for (unsigned i = 0; i < marks->len; i++) {
        const double x = PLOT_WIDTH * g_array_index(marks, qed_mark, i).epoch / a.epochs;
        const double y = PLOT_HEIGHT * (a.high - value_at(marks, i, series)) / (a.high - a.low);
        if (!isfinite(y))
            continue;
        g_string_append_printf(points, "%.0f,%.0f ", x, y);
        g_string_append_printf(svg, "<circle cx='%.0f' cy='%.0f' r='3' fill='%s'/>", x, y,
                               colours[series]);
    }
    if (points->len > 0)
        g_string_append_printf(svg,
                               "<polyline points='%s' fill='none' stroke='%s'/><text x='%d' y='%d' "
                               "fill='%s'>%s</text>\n",
                               points->str, colours[series], PLOT_WIDTH + 10, 16 * place + 4,
                               colours[series], name);
}

// The training loss on the left, the dev metrics on the right.
static void draw_cell(GString *svg, const qed_curves *curves, unsigned stage, bool is_dev)
{
    const GArray *marks = curves->stages->pdata[stage];
    const int first = is_dev ? 0 : LOSS, end = is_dev ? LOSS : LOSS + 1;
    const axes a = fit_axes(marks, first, end);
    g_string_append_printf(
        svg, "<g transform='translate(%d %u)'><text y='-16' font-weight='bold'>%s: %s</text>\n",
        MARGIN + is_dev * CELL_WIDTH, MARGIN + stage * CELL_HEIGHT,
        (const char *)curves->names->pdata[stage], is_dev ? "dev" : "train");
    draw_axes(svg, a);
    for (int series = first; series < end; series++)
        draw_series(svg, marks, series, is_dev ? qed_metric_name(curves->metric, series) : "loss",
                    series - first, a);
    g_string_append(svg, "</g>\n");
}

bool qed_curves_write(const qed_curves *curves, GError **error)
{
    g_autoptr(GString) svg = g_string_new(NULL);
    g_string_printf(svg,
                    "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%u' "
                    "font-family='sans-serif' font-size='12'>\n"
                    "<rect width='100%%' height='100%%' fill='white'/>\n",
                    2 * CELL_WIDTH, curves->stages->len * CELL_HEIGHT);
    for (unsigned stage = 0; stage < curves->stages->len; stage++) {
        draw_cell(svg, curves, stage, false);
        draw_cell(svg, curves, stage, true);
    }
    g_autoptr(qed_atomic_file) file = qed_atomic_file_open(curves->path, error);
    if (file)
        (void)fprintf(qed_atomic_file_stream(file), "%s</svg>\n", svg->str);
    return file && qed_atomic_file_commit(file, error);
}
