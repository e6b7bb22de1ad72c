#include "host/training/schedule.h"

#include <math.h>

// By the first of these outputs that was measured.
static bool is_worse(const qed_mark *now, const qed_mark *before)
{
    static const int outputs[] = {QED_MT_WORDS, QED_HTER, QED_SRC_WORDS};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++)
        if (!isnan(now->metrics[outputs[i]]))
            return now->metrics[outputs[i]] < before->metrics[outputs[i]];
    return false;
}

static int count_falls(const GArray *marks)
{
    int falls = 0;
    for (unsigned i = 1; i < marks->len; i++)
        falls +=
            is_worse(&g_array_index(marks, qed_mark, i), &g_array_index(marks, qed_mark, i - 1));
    return falls;
}

float qed_rate_share(const qed_recipe *recipe, const qed_progress *progress, long total_steps)
{
    const double at = ((double)progress->step + 0.5) / (double)total_steps, top = recipe->warm_up;
    if (at < top)
        return (float)(at / top);
    return (float)(recipe->decay > 0 ? pow(recipe->decay, count_falls(progress->marks))
                                     : (1 - at) / (1 - top));
}

unsigned qed_marks_since_best(const GArray *marks)
{
    unsigned since = 0;
    double best = -INFINITY;
    for (unsigned i = 0; i < marks->len; i++) {
        double sum = 0;
        for (int output = 0; output < QED_OUTPUTS; output++) {
            const float metric = g_array_index(marks, qed_mark, i).metrics[output];
            sum += isnan(metric) ? 0 : metric;
        }
        since = sum >= best ? 0 : since + 1;
        best = fmax(best, sum);
    }
    return since;
}
