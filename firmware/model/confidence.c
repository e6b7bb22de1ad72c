#include "firmware/model/confidence.h"

#include "firmware/model/maths.h"

static const float ABOVE_ALL = 2;
// Only text that the image cannot judge is below this, and the table says nothing of such text.
static const float ABOVE_NONE = FLT_MIN;

static float mean_p_bad(const qed_chip_verdict *verdicts, int count)
{
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += verdicts[i].p_bad;
    return sum / (float)count;
}

static void count_marks(const qed_chip_inputs *inputs, float *cues)
{
    int unknown = 0, stop_words = 0, twins = 0;
    for (int row = 0; row < inputs->row_count; row++) {
        const qed_word_marks marks = qed_marks_of(&inputs->rows[row]);
        unknown += marks.is_unknown;
        stop_words += marks.is_stop_word;
        twins += marks.is_twin;
    }
    const float words = (float)(inputs->row_count - 1);
    cues[QED_CUE_UNKNOWN_WORDS] = (float)unknown / words;
    cues[QED_CUE_STOP_WORDS] = (float)stop_words / words;
    cues[QED_CUE_TWINS] = (float)twins / words;
}

static void find_cues(const qed_chip_room *room, const qed_chip_result *result, float *cues)
{
    const int src = room->counts[QED_SOURCE_SIDE], mt = room->counts[QED_TARGET_SIDE];
    cues[QED_CUE_ONE] = 1;
    cues[QED_CUE_HTER] = result->hter;
    cues[QED_CUE_SHORTNESS] = qed_chip_inverse_root((float)mt);
    cues[QED_CUE_LENGTH_RATIO] = qed_chip_log2((float)mt / (float)src);
    cues[QED_CUE_IMBALANCE] = __builtin_fabsf(cues[QED_CUE_LENGTH_RATIO]);
    cues[QED_CUE_MEAN_P_BAD] = mean_p_bad(result->mt, mt);
    cues[QED_CUE_SOURCE_P_BAD] = mean_p_bad(result->src, src);
    cues[QED_CUE_WORST_P_BAD] = 0;
    for (int i = 0; i < mt; i++)
        cues[QED_CUE_WORST_P_BAD] = QED_MAX(cues[QED_CUE_WORST_P_BAD], result->mt[i].p_bad);
    count_marks(&room->inputs, cues);
}

void qed_chip_set_confidence(qed_chip_room *room, qed_chip_result *result)
{
    float doubt = 0;
    find_cues(room, result, room->cues);
    for (int cue = 0; cue < QED_CUES; cue++)
        doubt += room->parts.header->doubt[cue] * room->cues[cue];
    result->confidence = 1 / (1 + qed_chip_exp(doubt));
    for (int side = 0; side < QED_SIDES; side++) {
        const qed_census census =
            qed_chip_take_census(&room->parts, room->words[side], room->counts[side]);
        if (census.undescribed > 0)
            result->confidence = 0;
        if (2 * census.undescribed > census.all)
            result->flags |= QED_CHIP_UNTRAINED_PAIR;
    }
}

// Both draw straight lines between the steps of the image's table.

float qed_chip_threshold_for_share(const qed_chip_model *model, float share)
{
    const float place = qed_within_unit(share) * QED_OFFLOAD_STEPS;
    const int before = (int)place;
    if (place == 0 || before == QED_OFFLOAD_STEPS)
        return place == 0 ? 0 : ABOVE_ALL;
    const qed_offload_step *step = &model->image->offloading[before];
    return step[0].threshold + (place - (float)before) * (step[1].threshold - step[0].threshold);
}

float qed_chip_threshold_for_accuracy(const qed_chip_model *model, float pearson)
{
    const qed_offload_step *steps = model->image->offloading;
    if (steps[0].pearson >= pearson)
        return pearson > 0 ? ABOVE_NONE : 0;
    for (int i = 1; i <= QED_OFFLOAD_STEPS; i++)
        if (steps[i].pearson >= pearson) {
            const float short_of =
                (steps[i].pearson - pearson) / (steps[i].pearson - steps[i - 1].pearson);
            return qed_chip_threshold_for_share(model, ((float)i - short_of) / QED_OFFLOAD_STEPS);
        }
    return ABOVE_ALL;
}
