#include "host/scoring/verdicts.h"
#include "tests/support/support.h"

static qed_result result_of(const char *src, const char *mt)
{
    g_autoptr(qed_splitter) splitter = qed_splitter_new(false, NULL);
    return (qed_result){
        .segment = {.src = g_strdup(src), .mt = g_strdup(mt)},
        .src_words = qed_split_words(splitter, src),
        .mt_words = qed_split_words(splitter, mt),
    };
}

// `expected` has a B or an O for each MT word, gap and source word, with a bar after each kind.
static void assert_tags(const qed_result *result, const char *expected)
{
    g_autoptr(GString) tags = g_string_new(NULL);
    for (int kind = 0; kind < QED_TAG_KINDS; kind++) {
        for (unsigned i = 0; i < result->verdicts[kind]->len; i++)
            g_string_append_c(
                tags, g_array_index(result->verdicts[kind], qed_verdict, i).bad ? 'B' : 'O');
        g_string_append_c(tags, '|');
    }
    assert_string_equal(tags->str, expected);
}

static void an_empty_side_needs_no_model(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *src, *mt, *tags;
        float hter;
        unsigned flags;
    } cases[] = {
        {"two words", "", "|B|BB|", 1, QED_FLAG_EMPTY_MT},
        {" ", "zwei Wörter", "BB|OOO||", 1, QED_FLAG_EMPTY_SRC},
        {"", "\u00a0", "|O||", 0, QED_FLAG_EMPTY_SRC | QED_FLAG_EMPTY_MT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(qed_result) result = result_of(cases[i].src, cases[i].mt);
        assert_true(qed_judge_text(&result));
        assert_int_equal(result.flags, cases[i].flags);
        assert_near(result.hter, cases[i].hter, 0);
        assert_tags(&result, cases[i].tags);
    }
}

static bool is_copied(const char *src, const char *mt)
{
    g_auto(qed_result) result = result_of(src, mt);
    assert_false(qed_judge_text(&result));
    return result.flags == QED_FLAG_COPIED;
}

static void a_copy_has_the_same_words_and_a_letter(G_GNUC_UNUSED void **state)
{
    assert_true(is_copied("Close the door.", "close  the DOOR ."));
    assert_true(is_copied("caf\u00e9", "cafe\u0301"));
    assert_true(is_copied("你好", "你好"));
    assert_false(is_copied("Close the door.", "Close the doors."));
    assert_false(is_copied("hand ball", "Handball"));
    assert_false(is_copied("2024", "2024"));
    assert_false(is_copied("3.5 % → 😀", "3.5 % → 😀"));
}

// One member's view of a pair of single words. It gives every tag the same probability.
typedef struct {
    float p_bad, threshold, hter;
    int only; // the one output that it supplies, or QED_OUTPUTS for all
    int windows;
} voter;

static qed_result combine(const voter *voters, unsigned count)
{
    qed_member members[3];
    qed_estimate estimates[3];
    float p_bad[3][2];
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (unsigned m = 0; m < count; m++) {
        const voter *v = &voters[m];
        members[m] = (qed_member){.thresholds = {v->threshold, v->threshold, v->threshold}};
        for (int output = 0; output < QED_OUTPUTS; output++)
            members[m].supplies[output] = v->only == output || v->only == QED_OUTPUTS;
        p_bad[m][0] = p_bad[m][1] = v->p_bad;
        estimates[m] = (qed_estimate){
            .windows = v->windows, .hter = v->hter, .p_bad = {p_bad[m], p_bad[m], p_bad[m]}};
        g_ptr_array_add(list, &members[m]);
    }
    qed_result result = result_of("a", "b");
    qed_combine_estimates(list, estimates, &result);
    return result;
}

static voter usual(float p_bad, float threshold)
{
    return (voter){p_bad, threshold, p_bad, QED_OUTPUTS, 1};
}

static void a_tag_is_bad_from_its_threshold_on(G_GNUC_UNUSED void **state)
{
    g_auto(qed_result) at = combine((voter[]){usual(0.25F, 0.25F)}, 1);
    g_auto(qed_result) below = combine((voter[]){usual(0.74F, 0.75F)}, 1);
    assert_tags(&at, "B|BB|B|");
    assert_tags(&below, "O|OO|O|");
    assert_int_equal(at.flags, 0);
}

static void the_majority_beats_the_mean(G_GNUC_UNUSED void **state)
{
    g_auto(qed_result) result =
        combine((voter[]){usual(1, 0.5F), usual(0.4F, 0.5F), usual(0.4F, 0.5F)}, 3);
    assert_tags(&result, "O|OO|O|");
    assert_near(g_array_index(result.verdicts[QED_GAPS], qed_verdict, 1).p_bad, 0.6, 1e-6);
    assert_near(result.hter, 0.6, 1e-6);
}

static void a_tie_goes_by_the_mean(G_GNUC_UNUSED void **state)
{
    g_auto(qed_result) bad = combine((voter[]){usual(0.1F, 0.2F), usual(0.6F, 0.4F)}, 2);
    g_auto(qed_result) good = combine((voter[]){usual(0.1F, 0.2F), usual(0.45F, 0.4F)}, 2);
    assert_tags(&bad, "B|BB|B|");
    assert_tags(&good, "O|OO|O|");
}

static void a_member_counts_only_for_its_outputs(G_GNUC_UNUSED void **state)
{
    const voter voters[] = {
        usual(0.4F, 0.5F), {1, 0.5F, 1, QED_GAPS, 1}, {1, 0.5F, 0, QED_HTER, 2}};
    g_auto(qed_result) result = combine(voters, 3);
    assert_tags(&result, "O|BB|O|");
    assert_near(result.hter, 0.2, 1e-6);
    assert_int_equal(result.flags, QED_FLAG_LONG);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_side_needs_no_model),
        cmocka_unit_test(a_copy_has_the_same_words_and_a_letter),
        cmocka_unit_test(a_tag_is_bad_from_its_threshold_on),
        cmocka_unit_test(the_majority_beats_the_mean),
        cmocka_unit_test(a_tie_goes_by_the_mean),
        cmocka_unit_test(a_member_counts_only_for_its_outputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
