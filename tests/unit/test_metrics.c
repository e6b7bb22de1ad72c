#include "host/labels/metrics.h"
#include "tests/support/support.h"

static void sentence_metrics_share_ranks_among_ties(G_GNUC_UNUSED void **state)
{
    const float gold[] = {0, 0, 0.5F, 1};
    const float predicted[] = {0.25F, 0, 1, 0.75F};
    const qed_sentence_metrics metrics = qed_measure_sentences(gold, predicted, 4);
    assert_near(metrics.pearson, 0.5 / sqrt(0.6875 * 0.625), 1e-12);
    assert_near(metrics.spearman, 3.5 / sqrt(4.5 * 5), 1e-12); // 1.5 1.5 3 4 against 2 1 4 3
    assert_near(metrics.mae, 0.25, 1e-12);
    assert_near(metrics.rmse, sqrt(0.375 / 4), 1e-12);
}

static void constant_scores_have_no_correlation(G_GNUC_UNUSED void **state)
{
    const float varied[] = {0.1F, 0.2F, 0.6F};
    const float constant[] = {0.1F, 0.1F, 0.1F};
    const qed_sentence_metrics metrics = qed_measure_sentences(varied, constant, 3);
    assert_true(isnan(metrics.pearson) && isnan(metrics.spearman));
    assert_near(metrics.mae, 0.2, 1e-7);
    assert_true(isnan(qed_measure_sentences(constant, varied, 3).pearson));
    assert_true(isnan(qed_measure_sentences(NULL, NULL, 0).mae));
}

static void tag_metrics_hold_at_any_size(G_GNUC_UNUSED void **state)
{
    for (uint64_t scale = 1; scale <= 1000000; scale *= 1000) {
        const qed_confusion confusion = {
            {{16444 * scale, 11715 * scale}, {716 * scale, 4445 * scale}}};
        assert_near(qed_mcc(&confusion), 0.3223, 5e-5);
        assert_near(qed_f1_mult(&confusion), 0.3026, 5e-5);
    }
}

static void one_class_leaves_tag_metrics_undefined(G_GNUC_UNUSED void **state)
{
    const qed_confusion never_bad = {{{8, 0}, {2, 0}}};
    assert_true(isnan(qed_mcc(&never_bad)));
    assert_near(qed_f1_mult(&never_bad), 0, 0);
    assert_true(isnan(qed_f1_mult(&(qed_confusion){{{8, 0}, {0, 0}}})));
}

static double mcc_at(float threshold, const float *p_bad, const uint8_t *gold, size_t count)
{
    qed_confusion confusion = {0};
    for (size_t i = 0; i < count; i++)
        confusion.count[gold[i]][p_bad[i] >= threshold]++;
    return qed_mcc(&confusion);
}

static void no_threshold_beats_the_best(G_GNUC_UNUSED void **state)
{
    enum { COUNT = 60, LEVELS = 12 }; // few levels make many ties
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 50; round++) {
        float p_bad[COUNT];
        uint8_t gold[COUNT];
        for (int i = 0; i < COUNT; i++) {
            p_bad[i] = (float)g_rand_int_range(random, 0, LEVELS) / LEVELS;
            gold[i] = g_rand_double(random) < p_bad[i];
        }
        double best = -1;
        for (int i = 0; i < COUNT; i++)
            best = fmax(best, mcc_at(p_bad[i], p_bad, gold, COUNT));
        assert_near(
            mcc_at(qed_best_threshold(qed_mcc, p_bad, gold, COUNT, NULL), p_bad, gold, COUNT), best,
            0);
    }
}

// Alone, two more BAD tags are worth three false alarms. Pooled with tags that are right, they are
// not.
static void a_pool_makes_false_alarms_dearer(G_GNUC_UNUSED void **state)
{
    const float p_bad[20] = {0.9F, 0.9F, 0.5F, 0.5F, 0.5F, 0.5F, 0.5F};
    const uint8_t gold[20] = {1, 1, 1, 1};
    const qed_confusion pool = {{{20, 0}, {0, 20}}};
    assert_near(qed_best_threshold(qed_mcc, p_bad, gold, 20, NULL), 0.25, 1e-6);
    assert_near(qed_best_threshold(qed_mcc, p_bad, gold, 20, &pool), 0.7, 1e-6);
    assert_near(qed_best_threshold(NULL, p_bad, gold, 20, &pool), 0.7, 1e-6);
}

static void threshold_separates_neighbours_or_is_a_half(G_GNUC_UNUSED void **state)
{
    const float p_bad[] = {0.25F, nextafterf(0.25F, 1)};
    assert_near(qed_best_threshold(qed_mcc, p_bad, (uint8_t[]){0, 1}, 2, NULL), p_bad[1], 0);
    assert_near(qed_best_threshold(qed_mcc, p_bad, (uint8_t[]){0, 0}, 2, NULL), 0.5, 0);
    assert_near(qed_best_threshold(qed_f1_mult, p_bad, (uint8_t[]){0, 0}, 2, NULL), 0.5, 0);
    assert_near(qed_best_threshold(qed_mcc, NULL, NULL, 0, NULL), 0.5, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sentence_metrics_share_ranks_among_ties),
        cmocka_unit_test(constant_scores_have_no_correlation),
        cmocka_unit_test(tag_metrics_hold_at_any_size),
        cmocka_unit_test(one_class_leaves_tag_metrics_undefined),
        cmocka_unit_test(no_threshold_beats_the_best),
        cmocka_unit_test(a_pool_makes_false_alarms_dearer),
        cmocka_unit_test(threshold_separates_neighbours_or_is_a_half),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
