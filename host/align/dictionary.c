#include "host/align/dictionary.h"

#include "host/base/key_table.h"

#include <math.h>

enum { CERTAIN = QED_PROBABILITY_CODES - 1, CODES_PER_HALVING = 10 };
static const float LEAST_EVIDENCE = 1.2F;

float qed_probability_of_code(unsigned code)
{
    return exp2f(((float)code - CERTAIN) / CODES_PER_HALVING);
}

static unsigned code_of(float probability)
{
    const float code = roundf(CERTAIN + CODES_PER_HALVING * log2f(probability));
    return (unsigned)CLAMP(code, 1, CERTAIN);
}

static int by_evidence(const void *left, const void *right, void *evidence)
{
    const float a = ((float *)evidence)[*(const uint32_t *)left];
    const float b = ((float *)evidence)[*(const uint32_t *)right];
    return (a < b) - (a > b);
}

GBytes *qed_dictionary_new(const qed_lexicon *lexicon, float *const probabilities[QED_SIDES],
                           const float *evidence, size_t most)
{
    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = QED_UNSEEN_TWINS + 1; i < lexicon->entries->len; i++)
        if (evidence[i] >= LEAST_EVIDENCE)
            g_array_append_val(kept, i);
    g_array_sort_with_data(kept, by_evidence, (void *)evidence);
    const size_t count = MIN(kept->len, most);
    const qed_key_table table = qed_key_table_new(count);
    const uint64_t *stems = &g_array_index(lexicon->stems, uint64_t, 0);
    for (size_t i = 0; i < count; i++) {
        const uint32_t entry = g_array_index(kept, uint32_t, i);
        const uint32_t *words = g_array_index(lexicon->entries, qed_lexicon_entry, entry).words;
        qed_key_table_put(table,
                          qed_key_add(stems[words[QED_SOURCE_SIDE]], stems[words[QED_TARGET_SIDE]]),
                          (uint16_t)(code_of(probabilities[QED_SOURCE_SIDE][entry]) |
                                     code_of(probabilities[QED_TARGET_SIDE][entry]) << 8));
    }
    return qed_key_table_bytes(table);
}

void qed_dictionary_find(GBytes *dictionary, const qed_sentence *src, const qed_sentence *target,
                         uint32_t *const cells[QED_SIDES])
{
    const qed_key_table table = qed_key_table_view(dictionary);
    g_autofree uint64_t *src_stems = qed_find_stems(src);
    g_autofree uint64_t *target_stems = qed_find_stems(target);
    for (size_t i = 0, cell = 0; i <= src->count; i++)
        for (size_t j = 0; j <= target->count; j++, cell++) {
            if (i < src->count)
                qed_key_expect(table, qed_key_add(src_stems[i + 1], target_stems[j]));
            unsigned codes = qed_key_table_get(table, qed_key_add(src_stems[i], target_stems[j]));
            if (codes == 0 && src_stems[i] == target_stems[j])
                codes = CERTAIN | CERTAIN << 8;
            cells[QED_SOURCE_SIDE][cell] = codes & 0xff;
            cells[QED_TARGET_SIDE][cell] = codes >> 8;
        }
}
