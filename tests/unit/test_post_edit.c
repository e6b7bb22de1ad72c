#include "host/labels/levenshtein.h"
#include "host/labels/post_edit.h"
#include "tests/support/sentences.h"
#include "tests/support/support.h"

static qed_edit_labels label_texts(const char *mt_text, const char *pe_text)
{
    g_autoptr(qed_sentence) mt = sentence_of(mt_text);
    g_autoptr(qed_sentence) pe = sentence_of(pe_text);
    return qed_label_edits(mt, pe);
}

// In `target` and `changed`, x is BAD and a period is OK.
static void check(const char *mt, const char *pe, const char *target, const char *changed,
                  double hter)
{
    g_auto(qed_edit_labels) labels = label_texts(mt, pe);
    for (int i = 0; target[i]; i++)
        assert_int_equal(labels.target_bad[i], target[i] == 'x');
    for (int i = 0; changed[i]; i++)
        assert_int_equal(labels.pe_changed[i], changed[i] == 'x');
    assert_near(labels.hter, hter, 1e-12);
    assert_false(labels.approximate);
}

static void ties_go_as_in_tercom(G_GNUC_UNUSED void **state)
{
    check("a a", "a", ".x...", ".", 1);
    check("a", "b c", "xx.", "xx", 1);
    check("a b a", "b a b", "x....x.", "x..", 2.0 / 3);
}

static void a_shift_is_one_edit_but_tags_know_none(G_GNUC_UNUSED void **state)
{
    check("a b", "b a", ".x.x.", "xx", 0.5);
    check("a b c d", "b c d a", ".x......x", "...x", 0.25);
    check("a b c d e f g h", "d e f g h a b c", ".x.x.x..........x", ".....xxx", 0.125);
}

static void case_counts_for_tags_only(G_GNUC_UNUSED void **state)
{
    check("Das Haus", "das Haus", ".x...", "x.", 0);
    check("Über Дом", "über дом", ".x.x.", "xx", 0);
}

static void empty_sides_are_labelled(G_GNUC_UNUSED void **state)
{
    check("", "", ".", "", 0);
    check("", "a b", "x", "xx", 1);
    check("a b", "", ".x.x.", "", 1);
}

static int plain_distance(const qed_edit_pair *pair)
{
    g_autofree int *row = g_new0(int, pair->pe_count + 1);
    for (int i = 0; i <= pair->pe_count; i++)
        row[i] = i;
    for (int j = 0; j < pair->mt_count; j++) {
        int diagonal = row[0]++;
        for (int i = 1; i <= pair->pe_count; i++) {
            const int paired = diagonal + (pair->mt[j] != pair->pe[i - 1]);
            diagonal = row[i];
            row[i] = MIN(paired, 1 + MIN(row[i], row[i - 1]));
        }
    }
    return row[pair->pe_count];
}

static void bit_vectors_give_the_plain_distance(G_GNUC_UNUSED void **state)
{
    enum { LONGEST = 200, VOCABULARY = 4 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint32_t mt[LONGEST], pe[LONGEST];
    for (int pe_count = 1; pe_count <= LONGEST; pe_count++) {
        for (int i = 0; i < LONGEST; i++) {
            mt[i] = g_rand_int_range(random, 0, MIN(VOCABULARY, pe_count));
            pe[i] = i < VOCABULARY ? i : g_rand_int_range(random, 0, VOCABULARY);
        }
        const qed_edit_pair pair = {mt, pe, g_rand_int_range(random, 0, LONGEST), pe_count};
        g_autoptr(qed_levenshtein) table = qed_levenshtein_new(&pair);
        assert_int_equal(qed_levenshtein_distance(table, mt, pair.mt_count), plain_distance(&pair));
        assert_true(qed_find_edit_path(&pair, NULL) >= plain_distance(&pair));
    }
}

static void a_huge_line_is_labelled_in_pieces(G_GNUC_UNUSED void **state)
{
    enum { WORDS = 20500, EVERY = 100 };
    g_autoptr(GString) mt = g_string_new(NULL);
    g_autoptr(GString) pe = g_string_new(NULL);
    for (int i = 0; i < WORDS; i++) {
        g_string_append_printf(mt, "%c%d ", i % EVERY ? 'w' : 'x', i);
        g_string_append_printf(pe, "w%d ", i);
    }
    g_auto(qed_edit_labels) labels = label_texts(mt->str, pe->str);
    assert_true(labels.approximate);
    assert_near(labels.hter, 1.0 / EVERY, 1e-12);
    for (size_t i = 0; i < WORDS; i++) {
        assert_int_equal(labels.target_bad[2 * i + 1], i % EVERY == 0);
        assert_int_equal(labels.pe_changed[i], i % EVERY == 0);
    }
}

static void a_repetitive_line_ends_the_search(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) mt = g_string_new(NULL);
    g_autoptr(GString) pe = g_string_new(NULL);
    for (int i = 0; i < 1000; i++) {
        g_string_append(mt, g_rand_boolean(random) ? "a " : "b ");
        g_string_append(pe, g_rand_boolean(random) ? "a " : "b ");
    }
    g_auto(qed_edit_labels) labels = label_texts(mt->str, pe->str);
    assert_true(labels.approximate);
    assert_near(labels.hter, 0.27, 0.04); // random binary strings lie about 0.29 apart
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ties_go_as_in_tercom),
        cmocka_unit_test(a_shift_is_one_edit_but_tags_know_none),
        cmocka_unit_test(case_counts_for_tags_only),
        cmocka_unit_test(empty_sides_are_labelled),
        cmocka_unit_test(bit_vectors_give_the_plain_distance),
        cmocka_unit_test(a_huge_line_is_labelled_in_pieces),
        cmocka_unit_test(a_repetitive_line_ends_the_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
