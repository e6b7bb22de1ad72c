#include "host/labels/metrics.h"

#include <glib.h>
#include <math.h>

typedef struct {
    float value;
    size_t index;
} ranked;

static int by_value(const void *left, const void *right)
{
    const float a = ((const ranked *)left)->value, b = ((const ranked *)right)->value;
    return (a > b) - (a < b);
}

static ranked *sort_ascending(const float *values, size_t count)
{
    ranked *sorted = g_new(ranked, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (ranked){values[i], i};
    if (count > 0)
        qsort(sorted, count, sizeof *sorted, by_value);
    return sorted;
}

static size_t end_of_tie(const ranked *sorted, size_t start, size_t count)
{
    size_t end = start + 1;
    while (end < count && sorted[end].value == sorted[start].value)
        end++;
    return end;
}

// Tied values share the mean of their ranks.
static double *ranks_of(const float *values, size_t count)
{
    g_autofree ranked *sorted = sort_ascending(values, count);
    double *ranks = g_new0(double, count);
    for (size_t start = 0, end; start < count; start = end) {
        end = end_of_tie(sorted, start, count);
        for (size_t i = start; i < end; i++)
            ranks[sorted[i].index] = (double)(start + end + 1) / 2;
    }
    return ranks;
}

static double *widen(const float *values, size_t count)
{
    double *wide = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        wide[i] = values[i];
    return wide;
}

static double ratio(double numerator, double denominator)
{
    return denominator > 0 ? numerator / denominator : NAN;
}

// Welford's updates leave a constant series with a spread of exactly zero, whatever its value.
static double correlation(const double *x, const double *y, size_t count)
{
    double mean_x = 0, mean_y = 0, xx = 0, yy = 0, xy = 0;
    for (size_t i = 0; i < count; i++) {
        const double dx = x[i] - mean_x, dy = y[i] - mean_y;
        mean_x += dx / (double)(i + 1);
        mean_y += dy / (double)(i + 1);
        xx += dx * (x[i] - mean_x);
        yy += dy * (y[i] - mean_y);
        xy += dx * (y[i] - mean_y);
    }
    return ratio(xy, sqrt(xx * yy));
}

qed_sentence_metrics qed_measure_sentences(const float *gold, const float *predicted, size_t count)
{
    g_autofree double *x = widen(gold, count);
    g_autofree double *y = widen(predicted, count);
    g_autofree double *x_ranks = ranks_of(gold, count);
    g_autofree double *y_ranks = ranks_of(predicted, count);
    double absolute = 0, squared = 0;
    for (size_t i = 0; i < count; i++) {
        absolute += fabs(x[i] - y[i]);
        squared += (x[i] - y[i]) * (x[i] - y[i]);
    }
    return (qed_sentence_metrics){.pearson = correlation(x, y, count),
                                  .spearman = correlation(x_ranks, y_ranks, count),
                                  .mae = ratio(absolute, (double)count),
                                  .rmse = sqrt(ratio(squared, (double)count))};
}

// In doubles, because the product under MCC's root can overflow 64 bits.
typedef struct {
    double tn, fp, fn, tp;
} cells;

static cells cells_of(const qed_confusion *confusion)
{
    return (cells){(double)confusion->count[0][0], (double)confusion->count[0][1],
                   (double)confusion->count[1][0], (double)confusion->count[1][1]};
}

double qed_mcc(const qed_confusion *confusion)
{
    const cells c = cells_of(confusion);
    return ratio(c.tp * c.tn - c.fp * c.fn,
                 sqrt((c.tp + c.fp) * (c.tp + c.fn) * (c.tn + c.fp) * (c.tn + c.fn)));
}

double qed_f1_mult(const qed_confusion *confusion)
{
    const cells c = cells_of(confusion);
    return ratio(2 * c.tp, 2 * c.tp + c.fp + c.fn) * ratio(2 * c.tn, 2 * c.tn + c.fp + c.fn);
}

// Halfway, so that rounding noise flips neither neighbour; `above` if no float lies between.
static float threshold_between(float below, float above)
{
    const float middle = (below + above) / 2;
    return middle > below ? middle : above;
}

double qed_pooled_mcc(qed_confusion sum, const qed_confusion *more)
{
    for (int gold = 0; gold < 2; gold++)
        for (int predicted = 0; predicted < 2; predicted++)
            sum.count[gold][predicted] += more->count[gold][predicted];
    return qed_mcc(&sum);
}

float qed_best_threshold(qed_tag_metric *metric, const float *p_bad, const uint8_t *gold,
                         size_t count, const qed_confusion *pool)
{
    g_autofree ranked *sorted = sort_ascending(p_bad, count);
    qed_confusion confusion = {0};
    for (size_t i = 0; i < count; i++)
        confusion.count[gold[i] != 0][1]++;

    // All start as BAD, and turn OK as the threshold rises past them.
    float threshold = 0.5F;
    double best = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        uint64_t *row = confusion.count[gold[sorted[i].index] != 0];
        row[1]--;
        row[0]++;
        const double score =
            (metric ? metric(&confusion) : 0) + (pool ? qed_pooled_mcc(confusion, pool) : 0);
        if (sorted[i].value < sorted[i + 1].value && score > best) {
            best = score;
            threshold = threshold_between(sorted[i].value, sorted[i + 1].value);
        }
    }
    return threshold;
}
