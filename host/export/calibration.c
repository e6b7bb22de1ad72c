#include "host/export/calibration.h"

#include "firmware/model/estimate.h"
#include "host/export/conversion.h"
#include "host/labels/metrics.h"
#include "host/models/store.h"
#include "host/scoring/scorer.h"
#include "host/training/sets.h"

#include <math.h>
#include <string.h>

enum { FEWEST_PAIRS = 50, MOST_PAIRS = 4000 };

// Below this correlation, a fitted line would be mostly chance, and would flatten all scores.
static const double LEAST_PEARSON = 0.1;
static const float LEAST_DISTANCE = 1e-8F;

GArray *qed_read_calibration_set(const char *prefix, GError **error)
{
    g_autoptr(qed_wmt_set) set =
        qed_wmt_set_open(prefix, (qed_wmt_options){.use = QED_WMT_TRAINING}, error);
    g_autoptr(GArray) examples = qed_examples_new();
    qed_read read = set ? QED_READ_ROW : QED_READ_FAILED;
    for (qed_example next = {0}; set && examples->len < MOST_PAIRS &&
                                 (read = qed_wmt_set_next(set, &next, error)) == QED_READ_ROW;)
        g_array_append_val(examples, next);
    if (read == QED_READ_FAILED)
        return NULL;
    if (examples->len == 0 || !isnan(g_array_index(examples, qed_example, 0).hter))
        return g_steal_pointer(&examples);
    qed_fail(error, QED_ERROR_INPUT, "%s.hter is missing; 'qed label' makes it from post-edits",
             prefix);
    return NULL;
}

// A pair that the chip's network scores.
typedef struct {
    const qed_example *example;
    float chip, host, confidence;
    float cues[QED_CUES];
} trial;

static qed_chip_text text_of(const char *text)
{
    return (qed_chip_text){text, strlen(text)};
}

// Leaves out those that are empty or too long.
static void score_on_chip(const qed_image *image, GArray *trials)
{
    const qed_chip_model model = {.image = image};
    g_autofree qed_chip_work *work = g_new0(qed_chip_work, 1);
    unsigned kept = 0;
    for (unsigned i = 0; i < trials->len; i++) {
        trial t = g_array_index(trials, trial, i);
        const qed_chip_pair pair = {text_of(t.example->src), text_of(t.example->mt), true};
        qed_chip_result result;
        if (qed_chip_score(&model, &pair, work, &result) != QED_CHIP_OK || result.src_count == 0 ||
            result.mt_count == 0)
            continue;
        t.chip = result.hter;
        t.confidence = result.confidence;
        memcpy(t.cues, ((const qed_chip_room *)work)->cues, sizeof t.cues);
        g_array_index(trials, trial, kept++) = t;
    }
    g_array_set_size(trials, kept);
}

typedef struct {
    GArray *trials;
    unsigned done;
    const qed_observer *observer;
} listener;

static bool take_result(void *context, const qed_result *result, G_GNUC_UNUSED GError **error)
{
    listener *l = context;
    g_array_index(l->trials, trial, l->done++).host = result->hter;
    qed_report_progress(l->observer, "calibrating", (double)l->done / l->trials->len, l->done,
                        "pairs");
    return true;
}

static bool score_on_host(const qed_chip_export *job, GArray *trials, GError **error)
{
    const qed_scorer_options options = {.compute = job->compute,
                                        .pretokenized = true,
                                        .deliver = take_result,
                                        .context = &(listener){trials, 0, job->observer}};
    g_autoptr(qed_model) model = qed_model_open(job->host_model, error);
    g_autoptr(qed_scorer) scorer = model ? qed_scorer_new(&model, 1, &options, error) : NULL;
    for (unsigned i = 0; scorer && i < trials->len; i++) {
        qed_segment segment = qed_segment_of(g_array_index(trials, trial, i).example);
        if (!qed_scorer_add(scorer, &segment, error))
            return false;
    }
    return scorer && qed_scorer_flush(scorer, error);
}

typedef float measure(const trial *t);

// The weights of the first `count` cues that give `target` best, by least squares. A slight ridge
// copes with a cue that never varies.
static void fit(const GArray *trials, int count, measure *target, float *weights)
{
    double rows[QED_CUES][QED_CUES + 1] = {{0}};
    for (unsigned i = 0; i < trials->len; i++) {
        const trial *t = &g_array_index(trials, trial, i);
        for (int row = 0; row < count; row++)
            for (int column = 0; column <= count; column++)
                rows[row][column] += t->cues[row] * (column < count ? t->cues[column] : target(t)) +
                                     (row == column ? 1e-6 : 0);
    }
    for (int pivot = 0; pivot < count; pivot++)
        for (int row = 0; row < count; row++) {
            const double factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
            for (int column = 0; column <= count; column++)
                rows[row][column] -= factor * rows[pivot][column];
        }
    for (int row = 0; row < count; row++)
        weights[row] = (float)(rows[row][count] / rows[row][row]);
}

static float true_hter(const trial *t)
{
    return t->example->hter;
}

static float host_hter(const trial *t)
{
    return t->host;
}

// What asking the host takes off the squared error, if the host is right on average.
static float squared_distance(const trial *t)
{
    return (t->host - t->chip) * (t->host - t->chip);
}

// With the answers, of which the host gives those whose confidence is below the threshold.
static float correlate(const GArray *trials, measure *other, float threshold)
{
    g_autofree float *given = g_new(float, trials->len);
    g_autofree float *answers = g_new(float, trials->len);
    for (unsigned i = 0; i < trials->len; i++) {
        const trial *t = &g_array_index(trials, trial, i);
        given[i] = other(t);
        answers[i] = t->confidence < threshold ? t->host : t->chip;
    }
    const double pearson = qed_measure_sentences(given, answers, trials->len).pearson;
    return isnan(pearson) ? 0 : (float)pearson;
}

// The chip's and the host's HTERs will stand in one list, so they need the same scale.
static void match_scale(qed_image *image, const GArray *trials)
{
    G_STATIC_ASSERT(QED_CUE_ONE == 0 && QED_CUE_HTER == 1);
    float line[2];
    fit(trials, 2, host_hter, line);
    if (correlate(trials, host_hter, 0) >= LEAST_PEARSON)
        qed_rescale_hter(image, line[QED_CUE_HTER], line[QED_CUE_ONE]);
}

// A segment whose expected distance is the average gets a confidence of one half.
static void fit_doubt(qed_image *image, const GArray *trials)
{
    float mean = LEAST_DISTANCE;
    for (unsigned i = 0; i < trials->len; i++)
        mean += squared_distance(&g_array_index(trials, trial, i)) / (float)trials->len;
    fit(trials, QED_CUES, squared_distance, image->doubt);
    for (int cue = 0; cue < QED_CUES; cue++)
        image->doubt[cue] /= mean;
    image->doubt[QED_CUE_ONE] -= 1;
}

static int by_confidence(const void *left, const void *right)
{
    const float a = ((const trial *)left)->confidence, b = ((const trial *)right)->confidence;
    return (a > b) - (a < b);
}

// A confidence of 0 is no measure but a refusal, so the thresholds begin above it.
static void tabulate(qed_image *image, GArray *trials)
{
    g_array_sort(trials, by_confidence);
    unsigned refused = 0;
    while (refused + 1 < trials->len && g_array_index(trials, trial, refused).confidence == 0)
        refused++;
    const qed_chip_model model = {.image = image};
    for (unsigned step = 0; step <= QED_OFFLOAD_STEPS; step++) {
        const unsigned kept =
            CLAMP(step * trials->len / QED_OFFLOAD_STEPS, refused, trials->len - 1);
        image->offloading[step].threshold = g_array_index(trials, trial, kept).confidence;
    }
    for (unsigned step = 0; step <= QED_OFFLOAD_STEPS; step++)
        image->offloading[step].pearson =
            correlate(trials, true_hter,
                      qed_chip_threshold_for_share(&model, (float)step / QED_OFFLOAD_STEPS));
}

bool qed_calibrate_image(const qed_chip_export *job, const GArray *examples, qed_image *image,
                         GError **error)
{
    g_autoptr(GArray) trials = g_array_new(false, true, sizeof(trial));
    for (unsigned i = 0; i < examples->len; i++)
        g_array_append_vals(trials, &(trial){.example = &g_array_index(examples, qed_example, i)},
                            1);
    score_on_chip(image, trials);
    if (trials->len < FEWEST_PAIRS)
        return qed_fail(error, QED_ERROR_INPUT,
                        "%s has %u pairs that a chip can score, but calibration needs %d", job->dev,
                        trials->len, FEWEST_PAIRS);
    if (!score_on_host(job, trials, error))
        return false;
    match_scale(image, trials);
    score_on_chip(image, trials);
    fit_doubt(image, trials);
    score_on_chip(image, trials);
    tabulate(image, trials);
    return true;
}
