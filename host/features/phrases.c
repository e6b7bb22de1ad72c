#include "host/features/phrases.h"

#include <math.h>

qed_analysis qed_analyse(const qed_aligner *aligner, const qed_sentence *src,
                         const qed_sentence *target)
{
    qed_analysis made = {
        .counts = {(int)src->count, (int)target->count},
        .forms = {qed_find_forms(src), qed_find_forms(target)},
        .choices = {g_new(qed_choice, src->count), g_new(qed_choice, target->count)},
    };
    GArray *links = qed_align_with_choices(aligner, src, target, made.choices);
    made.link_count = (int)links->len;
    made.links = (qed_link *)g_array_free(links, false);
    return made;
}

void qed_analysis_clear(qed_analysis *analysis)
{
    for (int side = 0; side < QED_SIDES; side++) {
        g_free(analysis->forms[side]);
        g_free(analysis->choices[side]);
    }
    g_free(analysis->links);
}

uint8_t qed_count_code(uint32_t count)
{
    return count == 0 ? 0 : (uint8_t)fminf(roundf(16 * log2f(1 + (float)count)), UINT8_MAX);
}

uint32_t qed_count_of_code(uint8_t code)
{
    return (uint32_t)lrintf(exp2f((float)code / 16) - 1);
}

qed_memory qed_stored_memory(const qed_tables *tables)
{
    return qed_memory_of(&tables->ngrams);
}

void qed_store_seen(qed_key_table table, uint64_t key, qed_seen seen)
{
    qed_key_table_put(table, key, (uint16_t)(seen.good | seen.made << 8));
}
