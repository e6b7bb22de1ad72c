#include "host/training/schedule.h"
#include "tests/support/support.h"

#include <math.h>

enum { STEPS = 100 };

// Evaluations that measured only `output`. The third and the last are worse than the one before.
static GArray *marks_of(int output)
{
    static const float metrics[] = {0.2F, 0.4F, 0.3F, 0.3F, 0.4F, 0.1F};
    GArray *marks = g_array_new(false, false, sizeof(qed_mark));
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++) {
        qed_mark mark = {.metrics = {NAN, NAN, NAN, NAN}};
        mark.metrics[output] = metrics[i];
        g_array_append_val(marks, mark);
    }
    return marks;
}

static float share_at(long step, double decay, GArray *marks)
{
    return qed_rate_share(&(qed_recipe){.warm_up = 0.2, .decay = decay},
                          &(qed_progress){.step = step, .marks = marks}, STEPS);
}

static void the_rate_rises_and_falls_in_lines(G_GNUC_UNUSED void **state)
{
    g_autoptr(GArray) marks = marks_of(QED_MT_WORDS);
    assert_near(share_at(0, 0, marks), 0.5 / 20, 1e-6);
    assert_near(share_at(19, 0, marks), 19.5 / 20, 1e-6);
    assert_near(share_at(20, 0, marks), 79.5 / 80, 1e-6);
    assert_near(share_at(STEPS - 1, 0, marks), 0.5 / 80, 1e-6);
}

static void decay_follows_the_falls_of_any_task(G_GNUC_UNUSED void **state)
{
    static const int outputs[] = {QED_MT_WORDS, QED_HTER, QED_SRC_WORDS};
    for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
        g_autoptr(GArray) marks = marks_of(outputs[i]);
        assert_near(share_at(50, 0.75, marks), 0.75 * 0.75, 1e-6);
        assert_near(share_at(50, 0.75, g_array_set_size(marks, 2)), 1, 0);
    }
}

static void the_later_of_two_equals_is_the_best(G_GNUC_UNUSED void **state)
{
    g_autoptr(GArray) marks = marks_of(QED_HTER);
    assert_int_equal(qed_marks_since_best(marks), 1);
    assert_int_equal(qed_marks_since_best(g_array_set_size(marks, 4)), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rate_rises_and_falls_in_lines),
        cmocka_unit_test(decay_follows_the_falls_of_any_task),
        cmocka_unit_test(the_later_of_two_equals_is_the_best),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
