#include "host/text/familiarity.h"
#include "tests/support/support.h"

static const char english[] =
    "the of and to in is was that with for people river house morning children walked garden "
    "through small village their mother bought bread market evening before after school letter";
static const char finnish[] =
    "ja on ei että mutta kun ihmiset joki talossa aamulla lapset kävelivät puutarhan läpi pieni "
    "kylässä heidän äiti osti leipää torilta illalla ennen jälkeen koulun kirjeen";
static const char russian[] =
    "и в не на что люди река доме утром дети шли через сад маленькой деревне их мать купила хлеб "
    "рынке вечером перед после школы письмо";

static const char in_english[] = "Their mother walked to the market, and bought bread for school.";
static const char in_finnish[] = "Heidän äiti osti aamulla leipää torilta, kun lapset kävelivät.";
static const char in_russian[] = "Утром их мать купила хлеб на рынке, и дети шли через сад.";
static const char in_chinese[] = "孩子们早上穿过花园去学校。";

static void add_set(qed_familiarity_learner *learner, const char *vocabulary, unsigned sentences)
{
    g_auto(GStrv) words = g_strsplit(vocabulary, " ", -1);
    g_autoptr(GRand) random = g_rand_new_with_seed(sentences);
    qed_familiarity_begin_set(learner);
    for (unsigned s = 0; s < sentences; s++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (unsigned i = 0; i < 10; i++)
            g_string_append_printf(text, "%s ",
                                   words[g_rand_int_range(random, 0, (int)g_strv_length(words))]);
        qed_familiarity_add(learner, text->str);
    }
}

// Of 300 English sentences, and a second set.
static GBytes *learn(const char *vocabulary, unsigned sentences)
{
    g_autoptr(qed_familiarity_learner) learner = qed_familiarity_learner_new();
    add_set(learner, english, 300);
    add_set(learner, vocabulary, sentences);
    return qed_familiarity_finish(learner);
}

static void only_unseen_languages_are_foreign(G_GNUC_UNUSED void **state)
{
    g_autoptr(GBytes) table = learn(russian, 300);
    assert_false(qed_is_foreign(table, in_english));
    assert_false(qed_is_foreign(table, in_russian));
    assert_true(qed_is_foreign(table, in_finnish));
    assert_true(qed_is_foreign(table, in_chinese));
}

static void function_words_reveal_a_listed_language(G_GNUC_UNUSED void **state)
{
    g_autoptr(GBytes) table = learn(english, 0);
    // The other words are familiar, so only the function words can give it away.
    assert_true(qed_is_foreign(table, "Le village est dans une garden."));
    assert_false(qed_is_foreign(table, "The children walked to the Rue de la Paix with mother."));
}

static void a_listed_language_can_be_learnt(G_GNUC_UNUSED void **state)
{
    static const char french[] =
        "de la le et les à des un est en une du que il pas pour dans qui je ne ce vous au sur par "
        "plus avec se sont nous elle on ou son mais village jardin enfants rivière maison";
    g_autoptr(GBytes) table = learn(french, 300);
    assert_false(qed_is_foreign(table, "Les enfants sont dans le jardin, comme tout le village."));
    assert_true(qed_is_foreign(table, "Los niños están en el jardín con su madre y el perro."));
}

static void case_and_tokenisation_do_not_matter(G_GNUC_UNUSED void **state)
{
    g_autoptr(GBytes) table = learn(russian, 300);
    g_autofree char *familiar = g_utf8_strup(in_russian, -1);
    g_autofree char *foreign = g_utf8_strup(in_finnish, -1);
    assert_false(qed_is_foreign(table, familiar));
    assert_true(qed_is_foreign(table, foreign));
    assert_true(qed_is_foreign(table, "孩子们 早上 穿过 花园 去 学校 。"));
}

static void little_evidence_is_not_foreign(G_GNUC_UNUSED void **state)
{
    static const char *const texts[] = {"", "12 345,67 %", "Jyrki Hämäläinen", "ja ja ja ja ja ja",
                                        "https://example.org/kuva/uusi/lapset?sivu=yksi"};
    g_autoptr(GBytes) table = learn(english, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_false(qed_is_foreign(table, texts[i]));
}

static void sets_of_one_language_share_a_profile(G_GNUC_UNUSED void **state)
{
    g_autoptr(GBytes) one = learn(english, 0);
    g_autoptr(GBytes) same = learn(english, 3);
    g_autoptr(GBytes) two = learn(finnish, 300);
    assert_int_equal(g_bytes_get_size(same), g_bytes_get_size(one));
    assert_int_equal(g_bytes_get_size(two), 2 * g_bytes_get_size(one));
    assert_false(qed_is_foreign(two, in_finnish));
}

static void a_tiny_set_vouches_for_its_script_alone(G_GNUC_UNUSED void **state)
{
    g_autoptr(GBytes) table = learn(russian, 1);
    assert_false(qed_is_foreign(table, in_russian));
    assert_true(qed_is_foreign(table, in_finnish));
    assert_true(qed_is_foreign(table, in_chinese));
}

static void learning_is_reproducible(G_GNUC_UNUSED void **state)
{
    g_autoptr(GBytes) table = learn(english, 1500);
    g_autoptr(GBytes) again = learn(english, 1500);
    assert_true(g_bytes_equal(table, again));
}

static void empty_and_cut_tables_flag_nothing(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_familiarity_learner) learner = qed_familiarity_learner_new();
    g_autoptr(GBytes) empty = qed_familiarity_finish(learner);
    assert_true(qed_familiarity_is_sound(empty));
    assert_false(qed_is_foreign(empty, in_chinese));

    g_autoptr(GBytes) table = learn(russian, 300);
    g_autoptr(GBytes) cut = g_bytes_new_from_bytes(table, 0, g_bytes_get_size(table) - 1);
    assert_true(qed_familiarity_is_sound(table));
    assert_false(qed_familiarity_is_sound(cut));
    assert_false(qed_is_foreign(cut, in_chinese));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_unseen_languages_are_foreign),
        cmocka_unit_test(function_words_reveal_a_listed_language),
        cmocka_unit_test(a_listed_language_can_be_learnt),
        cmocka_unit_test(case_and_tokenisation_do_not_matter),
        cmocka_unit_test(little_evidence_is_not_foreign),
        cmocka_unit_test(sets_of_one_language_share_a_profile),
        cmocka_unit_test(a_tiny_set_vouches_for_its_script_alone),
        cmocka_unit_test(learning_is_reproducible),
        cmocka_unit_test(empty_and_cut_tables_flag_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
