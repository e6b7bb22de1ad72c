#include "host/base/json.h"
#include "tests/support/support.h"

// TP, FP, FN, TN: words 2 1 0 3; gaps 1 0 1 7; source words 0 1 1 2.
static void write_sets(void)
{
    write_text("gold.mt", "a b c\nd e\nf\n");
    write_text("gold.hter", "0\n0.5\n1\n");
    write_text("gold.tags", "OK BAD OK OK OK OK BAD\nBAD BAD OK OK OK\nOK OK OK\n");
    write_text("gold.source_tags", "BAD OK\nOK\nOK\n");
    write_text("ours.hter", "0\n0.25\n0.25\n");
    write_text("ours.tags", "OK BAD OK BAD OK OK BAD\nOK BAD OK OK OK\nOK OK OK\n");
    write_text("ours.source_tags", "OK BAD\nOK\nOK\n");
}

static json_t *evaluate_as_json(void)
{
    g_auto(outcome) run = run_shell("qed eval gold ours --json");
    assert_string_equal(run.err, "");
    json_t *scores = json_loads(run.out, 0, NULL);
    assert_non_null(scores);
    return scores;
}

static void assert_metric(const json_t *object, const char *key, double expected)
{
    const json_t *value = json_object_get(object, key);
    assert_true(isnan(expected) ? json_is_null(value) : json_is_number(value));
    if (!isnan(expected))
        assert_near(json_number_value(value), expected, 1e-6);
}

static void assert_tag_metrics(const json_t *scores, const char *key, double mcc, double f1_mult)
{
    assert_metric(json_object_get(scores, key), "mcc", mcc);
    assert_metric(json_object_get(scores, key), "f1_mult", f1_mult);
}

static void assert_refused(const char *arguments, int status, const char *message)
{
    g_auto(outcome) run = run_shell("qed eval %s", arguments);
    assert_int_equal(run.status, status);
    assert_string_equal(run.out, "");
    assert_contains(run.err, message);
}

static void json_has_every_metric(G_GNUC_UNUSED void **state)
{
    write_sets();
    g_autoptr(json_t) scores = evaluate_as_json();
    assert_metric(scores, "pearson", sqrt(0.75));
    assert_metric(scores, "spearman", sqrt(0.75));
    assert_metric(scores, "mae", 1.0 / 3);
    assert_metric(scores, "rmse", sqrt(0.625 / 3));
    assert_tag_metrics(scores, "words", 6 / sqrt(72), 4.0 / 5 * 6 / 7);
    assert_tag_metrics(scores, "gaps", 7 / sqrt(112), 2.0 / 3 * 14 / 15);
    assert_tag_metrics(scores, "source", -1.0 / 3, 0);
    assert_tag_metrics(scores, "target", 29.0 / 44, 6.0 / 8 * 20 / 22);
}

static void text_has_a_line_for_each_kind_of_label(G_GNUC_UNUSED void **state)
{
    write_sets();
    g_auto(outcome) run = run_shell("qed eval gold ours | tr -s ' '");
    assert_string_equal(run.out,
                        "hter 3 scores Pearson 0.8660 Spearman 0.8660 MAE 0.3333 RMSE 0.4564\n"
                        "words 6 tags MCC 0.7071 F1-mult 0.6857\n"
                        "gaps 9 tags MCC 0.6614 F1-mult 0.6222\n"
                        "source 4 tags MCC -0.3333 F1-mult 0.0000\n"
                        "target 15 tags MCC 0.6591 F1-mult 0.6818\n");
}

static void constant_predictions_are_said_to_be_undefined(G_GNUC_UNUSED void **state)
{
    write_sets();
    write_text("ours.hter", "0.3\n0.3\n0.3\n");
    write_text("ours.source_tags", "OK OK\nOK\nOK\n");
    g_auto(outcome) run = run_shell("qed eval gold ours");
    assert_int_equal(run.status, 0);
    assert_contains(run.out, "Pearson undefined  Spearman undefined  MAE  0.4000");
    assert_contains(run.out, "MCC undefined");
    g_autoptr(json_t) scores = evaluate_as_json();
    assert_metric(scores, "pearson", NAN);
    assert_tag_metrics(scores, "source", NAN, 0);
}

static void only_labels_in_both_sets_are_compared(G_GNUC_UNUSED void **state)
{
    write_sets();
    write_text("ours.tags", "BAD BAD OK\nBAD OK\nOK\n");
    g_auto(outcome) run = run_shell("rm gold.hter; qed eval gold ours");
    assert_contains(run.out, "hter    not compared");
    g_autoptr(json_t) scores = evaluate_as_json();
    assert_metric(scores, "mae", NAN);
    assert_tag_metrics(scores, "words", 6 / sqrt(72), 4.0 / 5 * 6 / 7);
    assert_tag_metrics(scores, "gaps", NAN, NAN);
    assert_tag_metrics(scores, "target", NAN, NAN);
}

static void predictions_must_fit_the_gold_set(G_GNUC_UNUSED void **state)
{
    write_sets();
    write_text("long.hter", "0\n0\n0\n0\n0\n");
    assert_refused("gold long", 1, "gold.mt has 3 lines but long.hter has 5");
    assert_refused("ours long", 1, "ours.tags has 3 lines but long.hter has 5");
    write_text("raw.source_tags", "OK OK\nOK OK\nOK\n");
    assert_refused("gold raw", 1, "raw.source_tags:2: found 2 tags, expected 1");
    assert_refused("gold raw", 1, "--pretokenized");
    write_text("scores.hter", "0\n0\n1\n");
    assert_refused("scores raw", 1, "nothing to compare");
    assert_refused("gold ours.hter", 1, "without the ending");
    assert_refused("gold", 2, "expected GOLD_PREFIX PREDICTED_PREFIX");
}

static void unscored_rows_are_explained(G_GNUC_UNUSED void **state)
{
    write_sets();
    write_text("ours.tags", "OK OK OK OK OK OK OK\n\nOK OK OK\n");
    assert_refused("gold ours", 1,
                   "ours.tags:2: the line has no tags; 'qed score --on-error flag'");
    write_text("ours.hter", "0\nnan\n1\n");
    assert_refused("gold ours", 1, "ours.hter:2: the HTER is nan; 'qed score --on-error flag'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(json_has_every_metric),
        scratch_test(text_has_a_line_for_each_kind_of_label),
        scratch_test(constant_predictions_are_said_to_be_undefined),
        scratch_test(only_labels_in_both_sets_are_compared),
        scratch_test(predictions_must_fit_the_gold_set),
        scratch_test(unscored_rows_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
