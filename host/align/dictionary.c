#include "host/align/dictionary.h"

#include "host/base/key_table.h"

#include <math.h>

enum { CODES_PER_HALVING = 10 };
static const float LEAST_EVIDENCE = 1.2F;

float qed_probability_of_code(unsigned code)
{
    return exp2f(((float)code - QED_CERTAIN) / CODES_PER_HALVING);
}

static unsigned code_of(float probability)
{
    const float code = roundf(QED_CERTAIN + CODES_PER_HALVING * log2f(probability));
    return (unsigned)CLAMP(code, 1, QED_CERTAIN);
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
