#include "host/align/lexicon.h"

#include "host/base/key_table.h"
#include "host/text/forms.h"

static const uint32_t UNSEEN_WORD = UINT32_MAX;

static uint32_t find_word(qed_lexicon *lexicon, uint64_t stem, bool learn)
{
    void *id = NULL;
    if (g_hash_table_lookup_extended(lexicon->ids, qed_key_pointer(stem), NULL, &id))
        return GPOINTER_TO_UINT(id);
    if (!learn)
        return UNSEEN_WORD;
    g_hash_table_insert(lexicon->ids, qed_key_pointer(stem), GUINT_TO_POINTER(lexicon->stems->len));
    g_ptr_array_add(lexicon->partners, g_hash_table_new(NULL, NULL));
    return g_array_append_val(lexicon->stems, stem)->len - 1;
}

static uint32_t find_entry(qed_lexicon *lexicon, uint32_t src, uint32_t target, bool learn)
{
    if (src == UNSEEN_WORD)
        return QED_UNSEEN_PAIR;
    GHashTable *partners = lexicon->partners->pdata[src];
    const uint32_t known =
        GPOINTER_TO_UINT(g_hash_table_lookup(partners, GUINT_TO_POINTER(target)));
    if (known != QED_UNSEEN_PAIR || !learn)
        return known;
    const qed_lexicon_entry entry = {{src, target}};
    g_hash_table_insert(partners, GUINT_TO_POINTER(target),
                        GUINT_TO_POINTER(lexicon->entries->len));
    return g_array_append_val(lexicon->entries, entry)->len - 1;
}

void qed_lexicon_init(qed_lexicon *lexicon)
{
    lexicon->ids = g_hash_table_new(NULL, NULL);
    lexicon->stems = g_array_new(false, false, sizeof(uint64_t));
    lexicon->partners = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    lexicon->entries = g_array_new(false, true, sizeof(qed_lexicon_entry));
    g_array_set_size(lexicon->entries, QED_UNSEEN_TWINS + 1);
    find_word(lexicon, 0, true);
}

void qed_lexicon_clear(qed_lexicon *lexicon)
{
    g_hash_table_unref(lexicon->ids);
    g_array_unref(lexicon->stems);
    g_ptr_array_unref(lexicon->partners);
    g_array_unref(lexicon->entries);
}

void qed_lexicon_find(qed_lexicon *lexicon, const qed_sentence *src, const qed_sentence *target,
                      bool learn, uint32_t *cells)
{
    g_autofree uint64_t *src_stems = qed_find_stems(src);
    g_autofree uint64_t *target_stems = qed_find_stems(target);
    g_autofree uint32_t *target_ids = g_new(uint32_t, target->count + 1);
    for (unsigned j = 0; j <= target->count; j++)
        target_ids[j] = find_word(lexicon, target_stems[j], learn);
    for (unsigned i = 0; i <= src->count; i++) {
        const uint32_t src_id = find_word(lexicon, src_stems[i], learn);
        for (unsigned j = 0; j <= target->count; j++, cells++) {
            *cells = find_entry(lexicon, src_id, target_ids[j], learn);
            if (*cells == QED_UNSEEN_PAIR && src_stems[i] == target_stems[j])
                *cells = QED_UNSEEN_TWINS;
        }
    }
}
