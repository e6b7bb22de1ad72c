#include "host/align/lexicon.h"

#include <string.h>

// Cutting off endings pools the forms of a word, which a small corpus has too few of each.
enum { STEM_LETTERS = 5 };

static gunichar fold(gunichar character)
{
    const int digit = g_unichar_digit_value(character);
    return digit >= 0 ? (gunichar)('0' + digit) : g_unichar_tolower(character);
}

// Returns the stems of the words, after the empty word's.
static GStrv find_stems(const qed_sentence *sentence)
{
    g_autoptr(qed_sentence) folded = qed_sentence_map(sentence, fold);
    GStrv stems = g_new0(char *, sentence->count + 2);
    stems[0] = g_strdup("");
    for (unsigned i = 0; i < sentence->count; i++) {
        const char *end = folded->words[i];
        for (int letters = 0; *end && letters < STEM_LETTERS; end = g_utf8_next_char(end))
            letters += !g_ascii_isdigit(*end);
        stems[i + 1] = g_strndup(folded->words[i], end - folded->words[i]);
    }
    return stems;
}

static uint32_t add_word(qed_lexicon *lexicon, const char *stem)
{
    void *id = NULL;
    if (!g_hash_table_lookup_extended(lexicon->ids, stem, NULL, &id)) {
        id = GUINT_TO_POINTER(lexicon->partners->len);
        g_hash_table_insert(lexicon->ids, g_strdup(stem), id);
        g_ptr_array_add(lexicon->partners, g_hash_table_new(NULL, NULL));
    }
    return GPOINTER_TO_UINT(id);
}

static uint32_t find_entry(const qed_lexicon *lexicon, uint32_t src, uint32_t target)
{
    if (src >= lexicon->partners->len)
        return QED_UNSEEN_PAIR;
    return GPOINTER_TO_UINT(
        g_hash_table_lookup(lexicon->partners->pdata[src], GUINT_TO_POINTER(target)));
}

static uint32_t add_entry(qed_lexicon *lexicon, uint32_t src, uint32_t target)
{
    const uint32_t known = find_entry(lexicon, src, target);
    if (known != QED_UNSEEN_PAIR)
        return known;
    const qed_lexicon_entry entry = {{src, target}};
    g_hash_table_insert(lexicon->partners->pdata[src], GUINT_TO_POINTER(target),
                        GUINT_TO_POINTER(lexicon->entries->len));
    return g_array_append_val(lexicon->entries, entry)->len - 1;
}

void qed_lexicon_init(qed_lexicon *lexicon)
{
    lexicon->ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    lexicon->partners = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    lexicon->entries = g_array_new(false, true, sizeof(qed_lexicon_entry));
    g_array_set_size(lexicon->entries, QED_UNSEEN_TWINS + 1);
    add_word(lexicon, "");
}

void qed_lexicon_clear(qed_lexicon *lexicon)
{
    g_hash_table_unref(lexicon->ids);
    g_ptr_array_unref(lexicon->partners);
    g_array_unref(lexicon->entries);
}

void qed_lexicon_learn(qed_lexicon *lexicon, const qed_sentence *src, const qed_sentence *target,
                       uint32_t *cells)
{
    g_auto(GStrv) src_stems = find_stems(src);
    g_auto(GStrv) target_stems = find_stems(target);
    g_autofree uint32_t *target_ids = g_new(uint32_t, target->count + 1);
    for (unsigned j = 0; j <= target->count; j++)
        target_ids[j] = add_word(lexicon, target_stems[j]);
    for (unsigned i = 0; i <= src->count; i++) {
        const uint32_t src_id = add_word(lexicon, src_stems[i]);
        for (unsigned j = 0; j <= target->count; j++)
            *cells++ = add_entry(lexicon, src_id, target_ids[j]);
    }
}

static uint32_t find_word(const qed_lexicon *lexicon, const char *stem)
{
    void *id = NULL;
    return g_hash_table_lookup_extended(lexicon->ids, stem, NULL, &id) ? GPOINTER_TO_UINT(id)
                                                                       : UINT32_MAX;
}

void qed_lexicon_look_up(const qed_lexicon *lexicon, const qed_sentence *src,
                         const qed_sentence *target, uint32_t *cells)
{
    g_auto(GStrv) src_stems = find_stems(src);
    g_auto(GStrv) target_stems = find_stems(target);
    g_autofree uint32_t *target_ids = g_new(uint32_t, target->count + 1);
    for (unsigned j = 0; j <= target->count; j++)
        target_ids[j] = find_word(lexicon, target_stems[j]);
    for (unsigned i = 0; i <= src->count; i++) {
        const uint32_t src_id = find_word(lexicon, src_stems[i]);
        for (unsigned j = 0; j <= target->count; j++, cells++) {
            *cells = find_entry(lexicon, src_id, target_ids[j]);
            if (*cells == QED_UNSEEN_PAIR && strcmp(src_stems[i], target_stems[j]) == 0)
                *cells = QED_UNSEEN_TWINS;
        }
    }
}
