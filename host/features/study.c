#include "host/features/study.h"

#include "host/features/tally.h"
#include "host/features/vocabulary.h"
#include "host/text/familiarity.h"

// More translations of one source say little that is new, and each costs time for all the others.
enum { MOST_TRANSLATIONS = 8, DICTIONARY_SHARE = 3 };

struct qed_study {
    GPtrArray *groups; // of qed_text_group
    GHashTable *by_source;
    size_t words;
    qed_familiarity_learner *languages[QED_SIDES];
    qed_tally tally; // has no counts if the tables were kept
    qed_tables *tables;
};

static qed_sentence *copy_words(const qed_sentence *words)
{
    return words ? qed_sentence_new(words->words, words->count) : NULL;
}

static qed_text copy_text(qed_text text)
{
    return (qed_text){qed_sentence_compose(text.words), text.is_mt, copy_words(text.tags)};
}

static void text_clear(void *old)
{
    g_free(((qed_text *)old)->words);
    g_free(((qed_text *)old)->tags);
}

static void group_free(void *old)
{
    qed_text_group *group = old;
    text_clear(&group->source);
    g_array_unref(group->translations);
    g_free(group);
}

qed_study *qed_study_new(void)
{
    qed_study *study = g_new0(qed_study, 1);
    study->groups = g_ptr_array_new_with_free_func(group_free);
    study->by_source = g_hash_table_new(NULL, NULL);
    for (int side = 0; side < QED_SIDES; side++)
        study->languages[side] = qed_familiarity_learner_new();
    return study;
}

void qed_study_free(qed_study *study)
{
    if (!study)
        return;
    g_ptr_array_unref(study->groups);
    g_hash_table_unref(study->by_source);
    for (int side = 0; side < QED_SIDES; side++)
        qed_familiarity_learner_free(study->languages[side]);
    qed_tally_clear(&study->tally);
    qed_tables_free(study->tables);
    g_free(study);
}

void qed_study_begin_set(qed_study *study)
{
    for (int side = 0; side < QED_SIDES; side++)
        qed_familiarity_begin_set(study->languages[side]);
}

// Of the letters and digits alone, so that raw, tokenised and truecased forms agree.
static void *key_of(const qed_sentence *sentence)
{
    uint64_t key = 0;
    for (unsigned i = 0; i < sentence->count; i++)
        for (const char *at = sentence->words[i]; *at; at = g_utf8_next_char(at))
            if (g_unichar_isalnum(g_utf8_get_char(at)))
                key = qed_key_add(key, g_unichar_tolower(g_utf8_get_char(at)));
    return qed_key_pointer(key);
}

static void learn_language(qed_study *study, int side, const qed_sentence *sentence)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < sentence->count; i++)
        g_string_append_c(g_string_append(text, sentence->words[i]), ' ');
    qed_familiarity_add(study->languages[side], text->str);
}

static qed_text_group *group_of(qed_study *study, qed_text source)
{
    qed_text copy = copy_text(source);
    void *key = key_of(copy.words);
    qed_text_group *group = g_hash_table_lookup(study->by_source, key);
    if (group || study->words > QED_MOST_STUDIED_WORDS) {
        text_clear(&copy);
        return group;
    }
    group = g_new(qed_text_group, 1);
    *group = (qed_text_group){copy, g_array_new(false, false, sizeof(qed_text))};
    g_array_set_clear_func(group->translations, text_clear);
    g_ptr_array_add(study->groups, group);
    g_hash_table_insert(study->by_source, key, group);
    study->words += copy.words->count;
    learn_language(study, QED_SOURCE_SIDE, copy.words);
    return group;
}

static bool is_new(const qed_text_group *group, qed_text translation)
{
    for (unsigned t = 0; t < group->translations->len; t++) {
        const qed_text *other = &g_array_index(group->translations, qed_text, t);
        if (other->is_mt == translation.is_mt && key_of(other->words) == key_of(translation.words))
            return false;
    }
    return true;
}

bool qed_study_add(qed_study *study, qed_text source, qed_text translation)
{
    if (source.words->count == 0 || translation.words->count == 0)
        return true;
    qed_text_group *group = group_of(study, source);
    if (!group || study->words > QED_MOST_STUDIED_WORDS)
        return false;
    qed_text copy = copy_text(translation);
    if (group->translations->len == MOST_TRANSLATIONS || !is_new(group, copy)) {
        text_clear(&copy);
        return true;
    }
    if (group->translations->len == 0)
        learn_language(study, QED_TARGET_SIDE, copy.words);
    g_array_append_val(group->translations, copy);
    study->words += copy.words->count;
    return true;
}

// From each source's first translation alone: a word that stood in both the MT and its post-edit
// would look better linked than any word of new text.
static GBytes *learn_dictionary(const qed_study *study, size_t most_bytes)
{
    g_autoptr(qed_aligner) aligner = qed_aligner_new();
    for (unsigned g = 0; g < study->groups->len; g++) {
        const qed_text_group *group = study->groups->pdata[g];
        if (group->translations->len > 0)
            qed_aligner_add(aligner, group->source.words,
                            g_array_index(group->translations, qed_text, 0).words);
    }
    qed_aligner_train(aligner, 0);
    return qed_aligner_save(aligner, most_bytes / QED_KEY_BYTES);
}

static void learn_tables(qed_study *study, qed_study_plan plan, GBytes *stored[QED_TABLES])
{
    qed_learn_vocabulary(study->groups, plan.most_rows, stored);
    stored[QED_DICTIONARY] = learn_dictionary(study, plan.most_bytes / DICTIONARY_SHARE);
    g_autoptr(qed_aligner) aligner = qed_aligner_open(stored[QED_DICTIONARY]);
    study->tally = qed_tally_new();
    for (unsigned g = 0; g < study->groups->len; g++)
        qed_tally_add(&study->tally, aligner, study->groups->pdata[g]);
    const size_t used = MIN(plan.most_bytes, g_bytes_get_size(stored[QED_DICTIONARY]));
    stored[QED_NGRAM_TABLE] = qed_tally_store(&study->tally, plan.most_bytes - used);
}

static GBytes *languages_of(qed_study *study, const qed_tables *kept, int side)
{
    g_autoptr(GBytes) learnt = qed_familiarity_finish(study->languages[side]);
    return kept ? qed_familiarity_join(learnt, kept->stored[QED_SRC_LANGUAGES + side])
                : g_steal_pointer(&learnt);
}

const qed_tables *qed_study_conclude(qed_study *study, qed_study_plan plan, GError **error)
{
    GBytes *stored[QED_TABLES] = {0};
    for (int i = 0; plan.kept && i < QED_SRC_LANGUAGES; i++)
        stored[i] = g_bytes_ref(plan.kept->stored[i]);
    if (!plan.kept)
        learn_tables(study, plan, stored);
    for (int side = 0; side < QED_SIDES; side++)
        stored[QED_SRC_LANGUAGES + side] = languages_of(study, plan.kept, side);
    study->tables = qed_tables_new(stored, error);
    for (int i = 0; i < QED_TABLES; i++)
        g_bytes_unref(stored[i]);
    return study->tables;
}

typedef struct {
    const qed_study *study;
    const qed_tally *own;
} others;

static qed_seen look_up_others(const void *context, uint64_t key)
{
    const others *o = context;
    return o->study->tally.counts
               ? qed_tally_look_up(&o->study->tally, o->own, key)
               : qed_tally_take_from(o->own, qed_stored_memory(o->study->tables), key);
}

// Tables that were kept may have been made from the same text.
qed_description qed_study_describe(const qed_study *study, const qed_sentence *src,
                                   const qed_sentence *mt, const qed_annotations *given)
{
    const qed_memory stored = qed_stored_memory(study->tables);
    const qed_text_group *group = g_hash_table_lookup(study->by_source, key_of(src));
    g_auto(qed_tally) own = qed_tally_new();
    if (group)
        qed_tally_add(&own, study->tables->aligner, group);
    const bool was_counted = group && (study->tally.counts || qed_tally_is_in(&own, stored));
    return qed_describe(study->tables,
                        was_counted ? (qed_memory){look_up_others, &(others){study, &own}} : stored,
                        src, mt, given);
}
