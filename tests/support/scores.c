#include "tests/support/scores.h"

int enter_scratch_with_model(void **state)
{
    const int failed = enter_scratch(state);
    write_tiny_encoder("encoder");
    write_tiny_model("m", "encoder", 1);
    write_text("in.tsv", "The bank is closed .\tDas Ufer ist geschlossen .\n"
                         "Open the window\tÖffnen Sie die \" Tür\n"
                         "Two boats\tZwei Boote liegen im Hafen\n");
    return failed;
}

json_t *rows_of(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(outcome) run = run_shell("%s", command);
    if (run.status != 0)
        fail_msg("%s failed: %s", command, run.err);
    json_t *rows = json_array();
    g_auto(GStrv) lines = g_strsplit(g_strchomp(run.out), "\n", -1);
    for (char **line = lines; *line; line++)
        assert_int_equal(json_array_append_new(rows, json_loads(*line, 0, NULL)), 0);
    return rows;
}

static double number_in(const json_t *object, const char *key)
{
    assert_true(json_is_number(json_object_get(object, key)));
    return json_number_value(json_object_get(object, key));
}

double hter_at(const json_t *rows, size_t index)
{
    return number_in(json_array_get(rows, index), "hter");
}

GArray *numbers_at(const json_t *rows, size_t index)
{
    static const char *const kinds[] = {"mt_words", "gaps", "src_words"};
    GArray *numbers = g_array_new(false, false, sizeof(double));
    g_array_append_vals(numbers, &(double){hter_at(rows, index)}, 1);
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        const json_t *items = json_object_get(json_array_get(rows, index), kinds[kind]);
        for (size_t i = 0; i < json_array_size(items); i++)
            g_array_append_vals(numbers, &(double){number_in(json_array_get(items, i), "p_bad")},
                                1);
    }
    return numbers;
}

double largest_difference(const json_t *rows, const json_t *others)
{
    assert_true(json_array_size(rows) > 0);
    assert_int_equal(json_array_size(rows), json_array_size(others));
    double largest = 0;
    for (size_t row = 0; row < json_array_size(rows); row++) {
        g_autoptr(GArray) a = numbers_at(rows, row);
        g_autoptr(GArray) b = numbers_at(others, row);
        assert_int_equal(a->len, b->len);
        for (unsigned i = 0; i < a->len; i++)
            largest =
                fmax(largest, fabs(g_array_index(a, double, i) - g_array_index(b, double, i)));
    }
    return largest;
}
