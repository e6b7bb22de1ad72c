// The masked-language head and the words drawn from it.
#include "device/ops/reference.h"
#include "host/base/home.h"
#include "host/hub/hub.h"
#include "host/labels/triplet.h"
#include "host/synth/lm_head.h"
#include "host/synth/sampler.h"
#include "tests/support/open_device.h"
#include "tests/support/sentences.h"
#include "tests/support/states.h"
#include "tests/support/support.h"
#include "tests/support/tiny_model.h"

#include <string.h>

static qed_device *device;

static int start(void **state)
{
    const int failed = enter_scratch(state);
    write_tiny_language_model("tiny");
    device = open_device(qed_home());
    return failed;
}

static int stop(void **state)
{
    qed_device_free(device);
    return leave_scratch(state);
}

static void need_the_real_encoder(void)
{
    g_autofree char *folder = qed_hub_locate(QED_DEFAULT_ENCODER, NULL, NULL);
    if (!folder)
        skip();
}

static qed_pretrained *open_encoder(const char *name)
{
    g_autoptr(GError) error = NULL;
    qed_pretrained *pretrained = qed_open_named_encoder(name, &error);
    assert_no_error(error);
    return pretrained;
}

enum { ROWS = 2, PIECES = 5 };

// logits[ROWS][PIECES], from states[tokens][width].
static void run_head(const qed_pretrained *pretrained, qed_precision precision, const float *states,
                     const int32_t rows[ROWS], const int32_t pieces[PIECES], float *logits)
{
    g_autoptr(qed_backend) backend =
        qed_backend_new(device, precision, false, qed_device_describe(device)->isa);
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int32_t));
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(int32_t));
    g_autoptr(qed_lm_head) head =
        qed_lm_head_new(pretrained, backend, g_array_append_vals(ids, pieces, PIECES), NULL);
    assert_non_null(head);
    const size_t tokens = (size_t)MAX(rows[0], rows[1]) + 1;
    g_autoptr(qed_buffer) buffer =
        qed_buffer_copy(device, states, sizeof(float) * tokens * pretrained->config.width);
    g_autofree float *padded =
        qed_lm_head_run(head, buffer, g_array_append_vals(chosen, rows, ROWS), NULL);
    assert_non_null(padded);
    for (size_t row = 0; row < ROWS; row++)
        memcpy(logits + row * PIECES, padded + row * qed_lm_head_stride(head),
               sizeof(float[PIECES]));
}

static void read_whole(const qed_pretrained *from, const char *name, float *values)
{
    assert_true(qed_tensors_read(from->tensors, name, qed_tensors_shape(from->tensors, name),
                                 values, NULL));
}

static float plain_logit(const qed_pretrained *tiny, const float *state, int32_t piece)
{
    static float weights[TINY_WIDTH * TINY_WIDTH];
    float bias[TINY_WIDTH], affine[2 * TINY_WIDTH], x[TINY_WIDTH], logit = 0;
    g_autofree float *piece_biases = g_new(float, tiny->config.vocabulary);
    read_whole(tiny, "lm_head.dense.weight", weights);
    read_whole(tiny, "lm_head.dense.bias", bias);
    read_whole(tiny, "lm_head.layer_norm.weight", affine);
    read_whole(tiny, "lm_head.layer_norm.bias", affine + TINY_WIDTH);
    read_whole(tiny, "lm_head.bias", piece_biases);
    qed_reference_linear(state, weights, bias, x, 1, TINY_WIDTH, TINY_WIDTH);
    qed_reference_gelu(x, TINY_WIDTH);
    qed_reference_layer_norm(x, affine, tiny->config.epsilon, 1, TINY_WIDTH);
    assert_true(qed_pretrained_word(tiny, piece, weights, NULL));
    qed_reference_linear(x, weights, &piece_biases[piece], &logit, 1, 1, TINY_WIDTH);
    return logit;
}

static void the_head_matches_plain_c(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_pretrained) tiny = open_encoder("tiny");
    const int32_t rows[ROWS] = {3, 1}, pieces[PIECES] = {250, 4, 77, 3, 120};
    float states[4][TINY_WIDTH], expected[ROWS * PIECES], logits[ROWS * PIECES];
    assert_true(qed_pretrained_embed(tiny, (int32_t[]){0, 9, 31, 2}, 4, states[0], NULL));
    for (int i = 0; i < ROWS * PIECES; i++)
        expected[i] = plain_logit(tiny, states[rows[i / PIECES]], pieces[i % PIECES]);
    for (qed_precision precision = QED_F32; precision <= QED_BF16; precision++) {
        run_head(tiny, precision, states[0], rows, pieces, logits);
        assert_near(qed_relative_error(logits, expected, G_N_ELEMENTS(logits)), 0,
                    precision == QED_F32 ? 1e-5 : 1e-2);
    }
}

// The values are from XLMRobertaForMaskedLM, for "The bank is closed today." and
// "Die <mask> ist heute <mask>."; the pieces are Bank, geschlossen, Haus, a comma and 银行.
static void the_real_head_matches_transformers(G_GNUC_UNUSED void **state)
{
    need_the_real_encoder();
    g_autoptr(qed_pretrained) base = open_encoder(NULL);
    g_autoptr(GArray) states = hidden_states(
        device, base, "0 581 4620 83 155738 18925 5 2 2 622 250001 443 14322 250001 6 5 2");
    const float expected[ROWS * PIECES] = {44.5697F, 36.1816F, 36.5363F, 36.4813F, 30.9065F,
                                           40.7802F, 51.6918F, 39.7289F, 45.1130F, 29.5945F};
    float logits[ROWS * PIECES];
    run_head(base, QED_F32, &g_array_index(states, float, (size_t)states->len / 13 * 12),
             (int32_t[]){10, 13}, (int32_t[]){4932, 153245, 16384, 4, 14565}, logits);
    for (int i = 0; i < ROWS * PIECES; i++)
        assert_near(logits[i], expected[i], 1e-3);
}

// Gives the sampler one pair to take its words from, which the result keeps alive.
static GPtrArray *offer(const qed_filler *filler, const char *src, const char *reference)
{
    GPtrArray *triplets = g_ptr_array_new_with_free_func((GDestroyNotify)qed_triplet_free);
    qed_triplet *triplet = g_new0(qed_triplet, 1);
    *triplet = (qed_triplet){.src = sentence_of(src), .pe = sentence_of(reference)};
    g_ptr_array_add(triplets, triplet);
    assert_true(filler->prepare(filler->context, triplets, NULL));
    return triplets;
}

// Returns the new words for those of `target` that start with "?". A lone "?" is an insertion.
static char *fill(const qed_filler *filler, const char *src, const char *target, double draw)
{
    g_autoptr(qed_sentence) source = sentence_of(src);
    g_autoptr(qed_sentence) words = sentence_of(target);
    g_autofree qed_slot *slots = g_new(qed_slot, words->count);
    for (unsigned i = 0; i < words->count; i++) {
        const bool masked = words->words[i][0] == '?';
        const char *word = words->words[i] + masked;
        slots[i] = (qed_slot){word[0] ? word : NULL, masked, draw, NULL};
    }
    assert_true(filler->fill(filler->context, &(qed_cloze){source, slots, words->count}, 1, NULL));
    GString *fills = g_string_new(NULL);
    for (unsigned i = 0; i < words->count; i++) {
        if (slots[i].masked)
            g_string_append_printf(fills, "%s%s", fills->len ? " " : "", slots[i].fill);
        g_free(slots[i].fill);
    }
    return g_string_free(fills, false);
}

static void check_fill(const qed_filler *filler, const char *src, const char *target, double draw,
                       const char *expected)
{
    g_autofree char *words = fill(filler, src, target, draw);
    assert_string_equal(words, expected);
}

// The tiny model's logits are noise, so only the rules can leave one word standing.
static void unfit_words_are_passed_over(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_sampler) sampler =
        qed_sampler_new("tiny", &(qed_compute){.device = device}, NULL);
    const qed_filler filler = qed_sampler_filler(sampler);
    g_autoptr(GPtrArray) corpus =
        offer(&filler, "zzzzfremd",
              "zzzzfremd zzzzalt ZZZZALT zzzzvor zzzznach 12345 zzzzneu , . ; : ! ( ) /");
    for (int tenth = 1; tenth < 10; tenth++) {
        g_autofree char *mark = fill(&filler, "a", "zzzzvor ?,", tenth / 10.0);
        assert_contains(".;:!()/", mark);
    }
    g_autoptr(GPtrArray) words =
        offer(&filler, "zzzzfremd", "zzzzfremd zzzzalt ZZZZALT zzzzvor zzzznach 12345 zzzzneu");
    for (int tenth = 1; tenth < 10; tenth++)
        check_fill(&filler, "a", "zzzzvor ?zzzzalt zzzznach", tenth / 10.0, "zzzzneu");
}

static char *after_many(const char *repeated, const char *end)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < 60; i++)
        g_string_append(text, repeated);
    return g_string_free(g_string_append(text, end), false);
}

static void real_words_suit_their_place(G_GNUC_UNUSED void **state)
{
    need_the_real_encoder();
    g_autoptr(qed_sampler) sampler = qed_sampler_new(NULL, &(qed_compute){.device = device}, NULL);
    const qed_filler filler = qed_sampler_filler(sampler);
    g_autoptr(GPtrArray) corpus = offer(
        &filler, "x", "und trinken Montag Wasser schnell unter sieben 喜欢 因为 北京 已经 音乐");
    const char *src = "On Friday we drink coffee .", *target = "Am ?Freitag trinken wir ?Kaffee .";
    check_fill(&filler, src, target, 0.5, "Montag Wasser");
    check_fill(&filler, "I live in Shanghai .", "我 住在 ?上海 。", 0.5, "北京");

    g_autofree char *long_src = after_many("It is cold today . ", src);
    g_autofree char *long_target = after_many("Heute ist es kalt . ", target);
    check_fill(&filler, long_src, long_target, 0.5, "Montag Wasser");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_head_matches_plain_c),
        cmocka_unit_test(the_real_head_matches_transformers),
        cmocka_unit_test(unfit_words_are_passed_over),
        cmocka_unit_test(real_words_suit_their_place),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
