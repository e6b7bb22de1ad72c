#include "firmware/model/inputs/alignment.h"

static const float EMPTY_WORD_PRIOR = 0.1F;
static const float TENSION = 3; // how strongly links are drawn to the diagonal

static float growth_at(const qed_diagonal *prior, int position, int count)
{
    return prior->exp(TENSION * ((float)position - 0.5F) / (float)count);
}

void qed_diagonal_init(qed_diagonal *prior, qed_function *exp, int choosers, int candidates)
{
    prior->exp = exp;
    prior->choosers = choosers;
    prior->candidates = candidates;
    for (int i = 1; i <= candidates; i++)
        prior->growth[i] = growth_at(prior, i, candidates);
}

// The prior is exp(-TENSION * distance), written as a ratio to save an exponential a cell.
float qed_weigh_candidates(const qed_diagonal *prior, int chooser, float *weights)
{
    const float own = growth_at(prior, chooser, prior->choosers);
    float nearness_sum = 0, sum = 0;
    for (int i = 1; i <= prior->candidates; i++) {
        const float nearness = QED_MIN(own, prior->growth[i]) / QED_MAX(own, prior->growth[i]);
        weights[i] *= nearness;
        nearness_sum += nearness;
        sum += weights[i];
    }
    weights[0] *= nearness_sum * EMPTY_WORD_PRIOR / (1 - EMPTY_WORD_PRIOR);
    return sum + weights[0];
}

int qed_best_candidate(const qed_diagonal *prior, int chooser, float *weights)
{
    qed_weigh_candidates(prior, chooser, weights);
    int best = 0;
    for (int i = 1; i <= prior->candidates; i++)
        best = weights[i] > weights[best] ? i : best;
    return best;
}

// A row for each source word. Words that are spelled alike translate each other, if nothing is
// known.
static void find_codes(qed_key_table table, uint64_t *const stems[QED_SIDES],
                       const int counts[QED_SIDES], uint16_t *codes)
{
    const uint64_t *src = stems[QED_SOURCE_SIDE], *target = stems[QED_TARGET_SIDE];
    for (int i = 0; i <= counts[QED_SOURCE_SIDE]; i++)
        for (int j = 0; j <= counts[QED_TARGET_SIDE]; j++) {
            if (i < counts[QED_SOURCE_SIDE])
                qed_key_expect(table, qed_key_add(src[i + 1], target[j]));
            const uint16_t found = qed_key_table_get(table, qed_key_add(src[i], target[j]));
            *codes++ = found == 0 && src[i] == target[j] ? QED_CERTAIN | QED_CERTAIN << 8 : found;
        }
}

static float probability_in(const qed_dictionary *dictionary, uint16_t codes, int side)
{
    return dictionary->probabilities[(uint8_t)(codes >> 8 * side)];
}

static void choose_for_side(const qed_dictionary *dictionary, const uint16_t *codes,
                            const int counts[QED_SIDES], int side, qed_choice *choices)
{
    const size_t strides[QED_SIDES] = {(size_t)counts[QED_TARGET_SIDE] + 1, 1};
    const size_t step = strides[!side];
    qed_diagonal prior;
    qed_diagonal_init(&prior, dictionary->exp, counts[side], counts[!side]);
    for (int chooser = 1; chooser <= prior.choosers; chooser++) {
        const uint16_t *own = codes + chooser * strides[side];
        float weights[QED_LONGEST_ALIGNED + 1];
        weights[0] = probability_in(dictionary, own[0], side); // given the empty word
        for (int i = 1; i <= prior.candidates; i++)
            weights[i] = probability_in(dictionary, own[i * step], side);
        const int best = qed_best_candidate(&prior, chooser, weights);
        choices[chooser - 1] =
            (qed_choice){best - 1, best ? probability_in(dictionary, own[best * step], side) : 0};
    }
}

void qed_choose_partners(const qed_dictionary *dictionary, uint64_t *const stems[QED_SIDES],
                         const int counts[QED_SIDES], uint16_t *room,
                         qed_choice *const choices[QED_SIDES])
{
    find_codes(dictionary->table, stems, counts, room);
    for (int side = 0; side < QED_SIDES; side++)
        choose_for_side(dictionary, room, counts, side, choices[side]);
}
