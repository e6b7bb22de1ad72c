// The tables that CEQE learns from text, and the features that it reads from them.
#include "host/models/ceqe_weights.h"
#include "tests/support/sentences.h"
#include "tests/support/studies.h"
#include "tests/support/support.h"

#include <string.h>

enum { SRC = QED_SOURCE_SIDE, MT = QED_TARGET_SIDE };

// Where Marmot's 31 features stand. The last four kinds are one-hot runs of ORDERS.
enum { STOP_WORD, PUNCTUATION, NAME, NUMBER, ENDING_TRIGRAM, CENTRED_TRIGRAM, STARTING_TRIGRAM };
enum { ORDERS = 6, ENDING = 7, STARTING = 13, SOURCE_ENDING = 19, SOURCE_STARTING = 25 };

typedef struct {
    qed_description description;
    unsigned words[QED_SIDES];
} described;

static void described_clear(described *old)
{
    qed_description_clear(&old->description);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(described, described_clear)

// As in training if there is a `study`, and else as in scoring.
static described describe(const qed_tables *tables, const qed_study *study, const char *src_text,
                          const char *mt_text, const qed_annotations *given)
{
    g_autoptr(qed_sentence) src = sentence_of(src_text);
    g_autoptr(qed_sentence) mt = sentence_of(mt_text);
    return (described){study ? qed_study_describe(study, src, mt, given)
                             : qed_describe(tables, qed_stored_memory(tables), src, mt, given),
                       {src->count, mt->count}};
}

static described describe_linked(const qed_tables *tables, const char *src, const char *mt,
                                 const char *link_text)
{
    g_autoptr(GArray) links = qed_parse_links(link_text, G_MAXINT, G_MAXINT, NULL);
    return describe(tables, NULL, src, mt, &(qed_annotations){.links = links});
}

static double value_of(const uint8_t *features, int feature)
{
    if (feature < ENDING)
        return (double)features[feature] / QED_FEATURE_ONE;
    int sum = 0, order = 0;
    for (int i = 0; i < ORDERS; i++) {
        sum += features[feature + i];
        order = features[feature + i] == QED_FEATURE_ONE ? i : order;
    }
    assert_int_equal(sum, QED_FEATURE_ONE);
    return order;
}

// `expected` has the feature's value for each MT word.
static void assert_feature(const described *pair, int feature, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < pair->words[MT]; i++)
        g_string_append_printf(text, "%s%g", i ? " " : "",
                               value_of(pair->description.words[MT][i].features, feature));
    assert_string_equal(text->str, expected);
}

// The word x stands only in MT, which does not count as seen.
static qed_study *study_letters(void)
{
    qed_study *study = qed_study_new();
    study_pair(study, "p q r", "a b c d e f", false);
    study_pair(study, "r s", "f g", false);
    study_pair(study, "t", "h", false);
    study_pair(study, "u", "g h x f", true);
    return study;
}

// The values in these tests were worked out from Marmot's rules, not taken from a run.
static void ngram_features_follow_marmot(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_study) study = study_letters();
    g_auto(described) pair = describe_linked(
        conclude(study), "p q r s z", "a b c d e f g h x f g c e", "0-0 1-1 2-2 3-3 4-4 2-12");
    assert_feature(&pair, ENDING_TRIGRAM, "1 1 1 1 1 1 0.8 0.4 0.1 0.2 0.6 0.4 0.3");
    assert_feature(&pair, CENTRED_TRIGRAM, "1 1 1 1 1 0.8 0.4 0.1 0.2 0.6 0.4 0.3 0.3");
    assert_feature(&pair, STARTING_TRIGRAM, "1 1 1 1 0.8 0.4 0.1 0.2 0.6 0.4 0.3 0.3 0.6");
    assert_feature(&pair, ENDING, "5 5 5 5 5 5 2 1 0 1 2 1 1");
    assert_feature(&pair, STARTING, "5 5 4 3 2 2 1 1 0 2 1 1 1");
    assert_feature(&pair, SOURCE_ENDING, "5 5 5 2 0 0 0 0 0 0 0 0 5");
    assert_feature(&pair, SOURCE_STARTING, "3 2 2 1 0 0 0 0 0 0 0 0 2");
}

static void ngrams_reach_past_the_ends_of_a_sentence(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_study) study = study_letters();
    g_auto(described) pair = describe_linked(conclude(study), "t", "E f", "");
    assert_feature(&pair, ENDING_TRIGRAM, "0.4 0.6");
    assert_feature(&pair, CENTRED_TRIGRAM, "0.6 1");
    assert_feature(&pair, STARTING_TRIGRAM, "1 1");
    assert_feature(&pair, ENDING, "1 2");
    assert_feature(&pair, STARTING, "5 5");
    assert_feature(&pair, SOURCE_ENDING, "0 0");
}

// The MT's s is likeliest from the source's, which says nothing of whether the target has seen it.
static void of_several_links_the_likeliest_counts(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_study) study = study_letters();
    g_auto(described) pair = describe_linked(conclude(study), "p r s z", "s", "0-0 2-0 3-0");
    assert_feature(&pair, SOURCE_ENDING, "2");
    assert_feature(&pair, ENDING, "0");
}

static void study_toy_pairs(qed_study *study, int pairs, const char *last_word)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < pairs; i++) {
        g_autoptr(GString) src = g_string_new(NULL);
        g_autoptr(GString) target = g_string_new(NULL);
        make_toy_pair(random, src, target);
        study_pair(study, src->str, g_string_append(target, last_word)->str, false);
    }
}

static void flags_follow_marmot_and_frequent_words_are_stop_words(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_study) study = qed_study_new();
    study_toy_pairs(study, 150, " und");
    study_pair(study, "one", "selten", false);
    study_pair(study, "two", "selten", false);
    g_auto(described) pair =
        describe(conclude(study), NULL, "saa", "und selten , Berlin NATO 42", NULL);
    assert_feature(&pair, STOP_WORD, "1 0 0 0 0 0");
    assert_feature(&pair, PUNCTUATION, "0 0 1 0 0 0");
    assert_feature(&pair, NAME, "0 0 0 1 0 0");
    assert_feature(&pair, NUMBER, "0 0 0 0 0 1");
}

static void given_features_take_the_place_of_its_own(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_study) study = study_letters();
    g_autoptr(GArray) baselines = g_array_new(false, false, sizeof(qed_baseline));
    g_array_append_vals(baselines, &(qed_baseline){0, 1, 0, 1, 2, 3, {0.1F, 0.3F, 0.8F}, 4, 0}, 1);
    g_auto(described) pair =
        describe(conclude(study), NULL, "p", "a", &(qed_annotations){.baselines = baselines});
    enum { ONE = QED_FEATURE_ONE };
    const uint8_t expected[QED_BASELINE_FEATURES] = {[PUNCTUATION] = ONE,
                                                     [NUMBER] = ONE,
                                                     ONE / 10,
                                                     3 * ONE / 10,
                                                     8 * ONE / 10,
                                                     [ENDING + 2] = ONE,
                                                     [STARTING + 3] = ONE,
                                                     [SOURCE_ENDING + 4] = ONE,
                                                     [SOURCE_STARTING] = ONE};
    assert_memory_equal(pair.description.words[MT]->features, expected, sizeof expected);
}

static bool have_the_same_features(const described *a, const described *b)
{
    for (int side = 0; side < QED_SIDES; side++)
        for (unsigned i = 0; i < a->words[side]; i++)
            if (memcmp(a->description.words[side][i].features,
                       b->description.words[side][i].features, QED_FEATURES) != 0)
                return false;
    return true;
}

#define SOURCE "saa sab sac sad ."
#define TRANSLATION "tab taa tad tac ."

// The pair's features after a study that had `post_edit` for `its_source`.
static described describe_after(const char *its_source, const char *post_edit, bool in_training)
{
    g_autoptr(qed_study) study = qed_study_new();
    study_toy_pairs(study, 40, " .");
    study_pair(study, SOURCE, TRANSLATION, true);
    study_pair(study, its_source, post_edit, false);
    const qed_tables *tables = conclude(study);
    return describe(tables, in_training ? study : NULL, SOURCE, TRANSLATION, NULL);
}

static bool post_edit_shows(const char *its_source, bool in_training)
{
    g_auto(described) all_good = describe_after(its_source, TRANSLATION, in_training);
    g_auto(described) all_bad = describe_after(its_source, "tba tbb tbc tbd .", in_training);
    return !have_the_same_features(&all_good, &all_bad);
}

static void in_training_a_pair_does_not_see_post_edits_of_its_source(G_GNUC_UNUSED void **state)
{
    assert_false(post_edit_shows(SOURCE, true));
    assert_false(post_edit_shows("Saa sab, sac sad!", true));
    assert_true(post_edit_shows("saa sab sac sae .", true));
    assert_true(post_edit_shows(SOURCE, false));
}

static void leaving_a_source_out_is_like_never_having_it(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_study) study = study_letters();
    study_pair(study, "p q r", "a b c e d f", false);
    study_pair(study, "p q r", "a b c d e f", false);
    g_auto(described) pair = describe(conclude(study), study, "p q r", "a b c d e f", NULL);
    assert_feature(&pair, ENDING, "0 0 0 0 0 1");
}

static size_t size_of(const qed_tables *tables, qed_table which)
{
    return g_bytes_get_size(tables->stored[which]);
}

static void small_tables_keep_what_is_frequent(G_GNUC_UNUSED void **state)
{
    enum { ROWS = 32, BYTES = 1500, SLACK = 4 };
    g_autoptr(qed_study) study = qed_study_new();
    study_toy_pairs(study, 150, " und");
    study_pair(study, "one", "selten", false);
    const qed_tables *tables = qed_study_conclude(study, (qed_study_plan){ROWS, BYTES, NULL}, NULL);
    assert_in_range(tables->rows, ROWS / 2, ROWS);
    assert_in_range(size_of(tables, QED_DICTIONARY), BYTES / 4, BYTES / 2);
    assert_in_range(size_of(tables, QED_DICTIONARY) + size_of(tables, QED_NGRAM_TABLE), BYTES / 2,
                    BYTES + SLACK);
    g_auto(described) scored = describe(tables, NULL, "two", "selten und", NULL);
    assert_feature(&scored, ENDING, "0 1");

    // Training must not see more than scoring will.
    g_auto(described) trained = describe(tables, study, "one", "taa tab und", NULL);
    g_auto(described) stored = describe(tables, NULL, "one", "taa tab und", NULL);
    assert_true(have_the_same_features(&trained, &stored));
}

// A tally does not tell apart the counts of the most frequent phrases.
static void very_frequent_phrases_do_not_overfill_the_table(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_study) study = qed_study_new();
    for (int i = 0; i < 1100; i++) {
        g_autofree char *src = g_strdup_printf("%d", i);
        study_pair(study, src, "a b c d e f", false);
    }
    const qed_tables *tables = qed_study_conclude(study, (qed_study_plan){16, 0, NULL}, NULL);
    assert_in_range(size_of(tables, QED_NGRAM_TABLE), 0, sizeof(uint32_t));
}

static void a_model_to_go_on_from_keeps_its_tables(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_study) first = study_letters();
    g_autoptr(qed_study) second = qed_study_new();
    study_toy_pairs(second, 40, "");
    const qed_tables *kept = conclude(first);
    const qed_tables *tables = qed_study_conclude(second, (qed_study_plan){.kept = kept}, NULL);
    for (qed_table i = QED_WORD_TABLE; i < QED_TABLES; i++)
        assert_int_equal(g_bytes_equal(tables->stored[i], kept->stored[i]), i < QED_SRC_LANGUAGES);
}

static qed_study *study_with(const char *post_edit)
{
    qed_study *study = qed_study_new();
    study_toy_pairs(study, 10, " .");
    study_pair(study, SOURCE, TRANSLATION, true);
    study_pair(study, SOURCE, post_edit, false);
    return study;
}

static void going_on_with_the_same_text_hides_its_post_edits_again(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_study) first = study_with(TRANSLATION);
    g_autoptr(qed_study) same = study_with(TRANSLATION);
    g_autoptr(qed_study) other = study_with("tba tbb tbc tbd .");
    const qed_study_plan plan = {.kept = conclude(first)};
    g_auto(described) at_first = describe(plan.kept, first, SOURCE, TRANSLATION, NULL);
    g_auto(described) scored = describe(plan.kept, NULL, SOURCE, TRANSLATION, NULL);
    g_auto(described) again =
        describe(qed_study_conclude(same, plan, NULL), same, SOURCE, TRANSLATION, NULL);
    g_auto(described) unseen =
        describe(qed_study_conclude(other, plan, NULL), other, SOURCE, TRANSLATION, NULL);
    assert_false(have_the_same_features(&at_first, &scored));
    assert_true(have_the_same_features(&again, &at_first));
    assert_true(have_the_same_features(&unseen, &scored));
}

static void study_tagged(qed_study *study, const char *src_text, const char *mt_text,
                         const char *tag_text)
{
    g_autoptr(qed_sentence) src = sentence_of(src_text);
    g_autoptr(qed_sentence) mt = sentence_of(mt_text);
    g_autoptr(qed_sentence) tags = sentence_of(tag_text);
    assert_true(qed_study_add(study, (qed_text){.words = src}, (qed_text){mt, true, tags}));
}

// `tag` may be NULL.
static unsigned class_of(const qed_tables *tables, int side, const char *word, const char *tag)
{
    g_autoptr(qed_sentence) tags = tag ? sentence_of(tag) : NULL;
    qed_annotations given = {0};
    given.pos[side] = tags;
    g_auto(described) pair = describe(tables, NULL, word, word, &given);
    return pair.description.words[side]->class;
}

static void
given_tags_are_classes_and_without_them_a_word_has_its_usual_one(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_study) study = qed_study_new();
    study_tagged(study, "one of", "we fish", "PRON VERB");
    study_tagged(study, "two of", "the fish", "DET NOUN");
    study_tagged(study, "three", "we fish fish", "PRON NOUN NOUN");
    const qed_tables *tables = conclude(study);
    assert_int_equal(tables->classes, QED_LEARNED_CLASSES + 4);
    const unsigned noun = class_of(tables, MT, "new", "NOUN"),
                   verb = class_of(tables, MT, "new", "VERB");
    assert_true(noun != verb && MIN(noun, verb) >= QED_LEARNED_CLASSES);
    assert_int_equal(class_of(tables, MT, "fish", "verb"), verb);
    assert_int_equal(class_of(tables, SRC, "of", "VERB"), verb);
    assert_int_equal(class_of(tables, MT, "fish", NULL), noun);
    assert_int_equal(class_of(tables, MT, "fish", "UNHEARD"), noun);
    assert_true(class_of(tables, SRC, "of", NULL) < QED_LEARNED_CLASSES);
}

static void a_rare_word_has_the_row_of_its_ending(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_study) study = qed_study_new();
    study_pair(study, "one", "we walked", false);
    study_pair(study, "two", "we talked", false);
    g_auto(described) pair = describe(conclude(study), NULL, "one", "we walked joked xyz", NULL);
    const qed_word_input *words = pair.description.words[MT];
    assert_true(words[0].row >= QED_FIRST_WORD_ROW && words[1].row > words[0].row);
    assert_int_equal(words[2].row, words[1].row);
    assert_int_equal(words[3].row, QED_UNKNOWN_ROW);
    assert_int_equal(words[4].row, QED_END_ROW);
}

// The tables as they are read from a model in which one of them is `bytes`, or missing for NULL.
static qed_tables *read_with(const qed_tables *sound, qed_table which, const void *bytes,
                             size_t size, GError **error)
{
    g_autoptr(qed_tensors) tensors = qed_tensors_new();
    qed_tables_put(sound, tensors);
    qed_tensors_remove(tensors, qed_table_names[which]);
    if (bytes)
        qed_tensors_put_bytes(tensors, qed_table_names[which], (qed_shape){1, size}, bytes);
    return qed_tables_read(tensors, error);
}

static void damaged_tables_are_refused(G_GNUC_UNUSED void **state)
{
    const struct {
        qed_table which;
        const uint16_t *values;
        size_t count;
        const char *message;
    } cases[] = {
        {QED_CLASS_TABLE, (uint16_t[]){0, 1}, 0, "damaged"},
        {QED_CLASS_TABLE, (uint16_t[]){0, 1}, 2, "damaged"},
        {QED_CLASS_TABLE, (uint16_t[]){0, 5, 5}, 3, "damaged"},
        {QED_CLASS_TABLE, (uint16_t[]){0, 0, QED_MOST_CLASSES + 1}, 3, "damaged"},
        {QED_SRC_LANGUAGES, (uint16_t[]){0}, 1, "damaged"},
        {QED_MT_LANGUAGES, (uint16_t[]){0}, 1, "damaged"},
        {QED_NGRAM_TABLE, NULL, 0, "table.ngrams"},
    };
    g_autoptr(qed_study) study = study_letters();
    const qed_tables *sound = conclude(study);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(read_with(sound, cases[i].which, cases[i].values,
                              sizeof(uint16_t) * cases[i].count, &error));
        assert_contains(error->message, cases[i].message);
    }
}

// Here a word, its ending and a tag all lead far beyond the last row and class.
static void damage_that_cannot_be_seen_leads_to_no_row_out_of_range(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_study) study = study_letters();
    const qed_tables *sound = conclude(study);
    g_autoptr(qed_sentence) words = sentence_of("a");
    g_autofree qed_form *form = qed_find_forms(words);
    const uint64_t keys[] = {form->word, form->ending, qed_tag_key("NOUN")};
    const qed_key_table wild = qed_key_table_new(G_N_ELEMENTS(keys));
    g_autoptr(GBytes) owner = qed_key_table_bytes(wild);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        qed_key_table_put(wild, keys[i], UINT16_MAX);
    g_autoptr(qed_tables) tables =
        read_with(sound, QED_WORD_TABLE, wild.slots, g_bytes_get_size(owner), NULL);
    const qed_entries entries = qed_entries_of(tables);
    const qed_entry entry = qed_entry_of(&entries, form);
    assert_int_equal(qed_class_of_tag(tables, "NOUN"), 0);
    assert_int_equal(entry.row, QED_UNKNOWN_ROW);
    assert_true(entry.class < tables->classes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ngram_features_follow_marmot),
        cmocka_unit_test(ngrams_reach_past_the_ends_of_a_sentence),
        cmocka_unit_test(of_several_links_the_likeliest_counts),
        cmocka_unit_test(flags_follow_marmot_and_frequent_words_are_stop_words),
        cmocka_unit_test(given_features_take_the_place_of_its_own),
        cmocka_unit_test(in_training_a_pair_does_not_see_post_edits_of_its_source),
        cmocka_unit_test(leaving_a_source_out_is_like_never_having_it),
        cmocka_unit_test(small_tables_keep_what_is_frequent),
        cmocka_unit_test(very_frequent_phrases_do_not_overfill_the_table),
        cmocka_unit_test(a_model_to_go_on_from_keeps_its_tables),
        cmocka_unit_test(going_on_with_the_same_text_hides_its_post_edits_again),
        cmocka_unit_test(given_tags_are_classes_and_without_them_a_word_has_its_usual_one),
        cmocka_unit_test(a_rare_word_has_the_row_of_its_ending),
        cmocka_unit_test(damaged_tables_are_refused),
        cmocka_unit_test(damage_that_cannot_be_seen_leads_to_no_row_out_of_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
