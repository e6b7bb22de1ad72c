#include "host/models/windows.h"
#include "tests/support/support.h"
#include "tests/support/tiny_tokenizer.h"

#include <string.h>

static qed_tokenizer *tokenizer;
static qed_splitter *splitter;

// One side, and its pieces worked out apart from the code under test.
typedef struct {
    qed_side side;
    GArray *ids, *starts; // `starts` has each word's first piece, and then the end
} text;

static text text_new(char *words)
{
    text made = {{words, qed_split_words(splitter, words)},
                 g_array_new(false, false, sizeof(int32_t)),
                 g_array_new(false, false, sizeof(int))};
    g_auto(GStrv) each = g_strsplit(g_strstrip(words), " ", -1);
    for (char **word = each; *word; word++) {
        g_array_append_val(made.starts, made.ids->len);
        qed_tokenizer_encode(tokenizer, *word, strlen(*word), made.ids);
    }
    g_array_append_val(made.starts, made.ids->len);
    return made;
}

static void text_clear(text *old)
{
    g_free((char *)old->side.text);
    g_array_unref((GArray *)old->side.words);
    g_array_unref(old->ids);
    g_array_unref(old->starts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(text, text_clear)

// From one word to several hundred, of which a few are longer than a whole window.
static text random_text(GRand *random)
{
    GString *words = g_string_new(NULL);
    for (int left = 1 + (int)exp(g_rand_double_range(random, -1, 6)); left > 0; left--) {
        const int most = g_rand_int_range(random, 0, 100) == 0 ? 200 : 6;
        for (int letters = g_rand_int_range(random, 1, most); letters > 0; letters--)
            g_string_append_c(words, (char)g_rand_int_range(random, 'a', 'z' + 1));
        g_string_append_c(words, ' ');
    }
    return text_new(g_string_free(words, false));
}

static int32_t token_at(const qed_window *window, int at)
{
    assert_in_range(at, 0, window->ids->len - 1);
    return g_array_index(window->ids, int32_t, at);
}

static bool is_special(int32_t token)
{
    return token == QED_TOKEN_START || token == QED_TOKEN_END;
}

// The readout points at its word, inside a true stretch of the text with context at each cut.
static void check_readout(const qed_window *window, const qed_readout *readout, const text *of)
{
    const int first = (int)readout->first, length = (int)of->ids->len;
    const int start = g_array_index(of->starts, int, readout->index);
    int before = 0, after = 0;
    while (!is_special(token_at(window, first - before - 1)))
        before++;
    while (!is_special(token_at(window, first + after)))
        after++;
    assert_true(before <= start && start + after <= length);
    assert_memory_equal(&g_array_index(window->ids, int32_t, first - before),
                        &g_array_index(of->ids, int32_t, start - before),
                        sizeof(int32_t) * (before + after));
    const int context = (before + after) / 6 - 1;
    assert_true(before >= MIN(context, start) && after >= MIN(context, length - start));

    if (readout->kind == QED_GAPS)
        assert_int_equal(readout->count, 1);
    else
        assert_int_equal(readout->count,
                         MIN(after, g_array_index(of->starts, int, readout->index + 1) - start));
    assert_true(readout->count > 0);
}

static void check_windows(const qed_windowing *windowing, const text *src, const text *mt)
{
    g_autoptr(GPtrArray) windows =
        qed_piece_windows(windowing, (qed_pair){src->side, mt->side, NULL});
    const int whole = (int)(src->ids->len + mt->ids->len) + windowing->template.count - 2;
    assert_int_equal(windows->len == 1, whole <= windowing->max_length);

    unsigned read[QED_TAG_KINDS] = {0};
    for (unsigned w = 0; w < windows->len; w++) {
        const qed_window *window = windows->pdata[w];
        assert_int_equal(window->ids->len, MIN(whole, windowing->max_length));
        for (unsigned i = 0; i < window->readouts->len; i++) {
            const qed_readout *readout = &g_array_index(window->readouts, qed_readout, i);
            assert_int_equal(readout->index, read[readout->kind]++);
            check_readout(window, readout, readout->kind == QED_SRC_WORDS ? src : mt);
        }
    }
    assert_int_equal(read[QED_SRC_WORDS], src->side.words->len);
    assert_int_equal(read[QED_MT_WORDS], mt->side.words->len);
    assert_int_equal(read[QED_GAPS], mt->side.words->len + 1);
}

static qed_windowing windowing_of(const char *template, int max_length)
{
    qed_windowing windowing = {.tokenizer = tokenizer, .max_length = max_length};
    assert_true(qed_template_parse(template, &windowing.template, NULL));
    return windowing;
}

static void every_word_and_gap_is_read_once_with_context(G_GNUC_UNUSED void **state)
{
    const char *templates[] = {QED_DEFAULT_TEMPLATE, "<s> MT </s> SRC </s>"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 2000; trial++) {
        const int max_length = trial % 3 ? g_rand_int_range(random, 16, 128) : 512;
        const qed_windowing windowing = windowing_of(templates[trial % 2], max_length);
        g_auto(text) src = random_text(random);
        g_auto(text) mt = random_text(random);
        check_windows(&windowing, &src, &mt);
    }
}

static void a_word_without_pieces_is_read_as_unknown(G_GNUC_UNUSED void **state)
{
    const qed_windowing windowing = windowing_of(QED_DEFAULT_TEMPLATE, 512);
    g_auto(text) invisible = text_new(g_strdup("\u200b"));
    assert_int_equal(invisible.ids->len, 0);
    g_autoptr(GPtrArray) windows =
        qed_piece_windows(&windowing, (qed_pair){invisible.side, invisible.side, NULL});
    const qed_window *window = windows->pdata[0];
    const int32_t expected[] = {0, QED_TOKEN_UNKNOWN, 2, 2, QED_TOKEN_UNKNOWN, 2};
    assert_int_equal(window->ids->len, G_N_ELEMENTS(expected));
    assert_memory_equal(window->ids->data, expected, sizeof expected);
}

static void a_template_needs_each_side_once_and_an_end_after_the_mt(G_GNUC_UNUSED void **state)
{
    static const char *const bad[] = {
        "",
        "<s> MT </s>",
        "SRC SRC MT </s>",
        "<s> SRC </s> MT",
        "[CLS] SRC MT </s>",
        "<s> <s> <s> <s> <s> <s> <s> <s> <s> <s> <s> <s> <s> <s> <s> SRC MT </s>",
    };
    qed_template parsed;
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(qed_template_parse(bad[i], &parsed, NULL));
}

static void a_words_logit_is_the_mean_of_its_pieces(G_GNUC_UNUSED void **state)
{
    const float logits[] = {1, 2, 3, 10, 20, 30, 100, 200, 300};
    assert_near(qed_readout_logit(&(qed_readout){QED_SRC_WORDS, 0, 1, 2}, logits), 165, 0);
    assert_near(qed_readout_logit(&(qed_readout){QED_GAPS, 0, 0, 1}, logits), 2, 0);
}

static int start(void **state)
{
    const int failed = enter_scratch(state);
    write_tiny_tokenizer("pieces");
    tokenizer = qed_tokenizer_open("pieces", NULL);
    splitter = qed_splitter_new(true, NULL);
    return failed;
}

static int stop(void **state)
{
    qed_tokenizer_free(tokenizer);
    qed_splitter_free(splitter);
    return leave_scratch(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_word_and_gap_is_read_once_with_context),
        cmocka_unit_test(a_word_without_pieces_is_read_as_unknown),
        cmocka_unit_test(a_template_needs_each_side_once_and_an_end_after_the_mt),
        cmocka_unit_test(a_words_logit_is_the_mean_of_its_pieces),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
