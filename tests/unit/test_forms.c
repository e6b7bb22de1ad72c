// What CEQE tells of a word from its spelling, and from its company.
#include "host/features/classes.h"
#include "host/text/forms.h"
#include "tests/support/sentences.h"
#include "tests/support/support.h"

static qed_form form_of(const char *word)
{
    g_autoptr(qed_sentence) sentence = qed_sentence_new(&word, 1);
    g_autofree qed_form *forms = qed_find_forms(sentence);
    return forms[0];
}

static void punctuation_names_and_numbers_are_told_in_any_script(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {",", "p"},      {"...", "p"},  {"„", "p"},  {"。", "p"},   {"Berlin", "n"},
        {"Москва", "n"}, {"Ü", "n"},    {"42", "d"}, {"२०१९", "d"}, {"NATO", ""},
        {"iPhone", ""},  {"house", ""}, {"3.5", ""}, {"etc.", ""},  {"猫", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const qed_form form = form_of(cases[i][0]);
        g_autofree char *found =
            g_strconcat(form.is_punctuation ? "p" : "", form.is_name ? "n" : "",
                        form.is_number ? "d" : "", NULL);
        assert_string_equal(found, cases[i][1]);
    }
}

// For the word, its ending and each affix, whether the two have the same key.
static void words_share_the_keys_of_the_parts_that_they_share(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][3] = {
        {"über", "Über", "=x===x"},      {"walking", "talking", "x=xx=="},
        {"walking", "walked", "xx=xxx"}, {"walking", "walkies", "xx==xx"},
        {"walked", "tried", "x=xxx="},   {"1984", "2027", "x=xx=="},
        {"on", "no", "xxxxxx"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const qed_form a = form_of(cases[i][0]), b = form_of(cases[i][1]);
        char found[QED_AFFIXES + 3] = {a.word == b.word ? '=' : 'x',
                                       a.ending == b.ending ? '=' : 'x'};
        for (int affix = 0; affix < QED_AFFIXES; affix++)
            found[2 + affix] = a.affixes[affix] == b.affixes[affix] ? '=' : 'x';
        assert_string_equal(found, cases[i][2]);
    }
}

// Sinhala's two-part vowels and Hangul's letters compose although they are no accents.
static void decomposed_letters_are_joined(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_sentence) apart =
        sentence_of("plain u\u0308ber q\u0308 \u0d9a\u0dd9\u0dcf \u1112\u1161\u11ab");
    g_autoptr(qed_sentence) joined = qed_sentence_compose(apart);
    g_autofree char *text = text_of(joined);
    assert_string_equal(text, "plain \u00fcber q\u0308 \u0d9a\u0ddc \ud55c");
}

// The kinds follow each other in a fixed order, and a kind's words are numbered side by side, so
// those that found the classes are all of one kind.
static void words_of_like_company_share_a_class(G_GNUC_UNUSED void **state)
{
    enum { KINDS = 4, EACH = 6, WORDS = KINDS * EACH };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) text = g_array_new(false, false, sizeof(uint16_t));
    for (int i = 0; i < 4000; i++)
        g_array_append_vals(
            text, &(uint16_t){(uint16_t)(i % KINDS * EACH + g_rand_int_range(random, 0, EACH))}, 1);
    g_autofree uint16_t *classes = qed_learn_classes(text, WORDS, KINDS);
    for (int a = 0; a < WORDS; a++)
        for (int b = 0; b < WORDS; b++)
            assert_int_equal(classes[a] == classes[b], a / EACH == b / EACH);
}

static void without_text_every_word_still_has_a_class(G_GNUC_UNUSED void **state)
{
    g_autoptr(GArray) text = g_array_new(false, false, sizeof(uint16_t));
    g_autofree uint16_t *classes = qed_learn_classes(text, 5, 3);
    for (int word = 0; word < 5; word++)
        assert_in_range(classes[word], 0, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(punctuation_names_and_numbers_are_told_in_any_script),
        cmocka_unit_test(words_share_the_keys_of_the_parts_that_they_share),
        cmocka_unit_test(decomposed_letters_are_joined),
        cmocka_unit_test(words_of_like_company_share_a_class),
        cmocka_unit_test(without_text_every_word_still_has_a_class),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
