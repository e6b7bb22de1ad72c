// The firmware's model code, with the shipped image.
#include "firmware/model/maths.h"
#include "firmware/model/self_test.h"
#include "host/scoring/verdicts.h"
#include "tests/support/chip_images.h"
#include "tests/support/chip_trials.h"

#include <string.h>

#define SRC "The bridge was built in 1894."
#define MT "Die Brücke wurde 1894 gebaut."

static qed_chip_model micro;
static qed_chip_work work;
static qed_chip_result result;

static int open_micro(void **state)
{
    micro = open_image(*state = read_image(MICRO_IMAGE));
    return 0;
}

static int free_micro(void **state)
{
    g_free(*state);
    return 0;
}

static void score(const char *src, const char *mt)
{
    assert_int_equal(score_on_chip(&micro, src, mt, false, &result), QED_CHIP_OK);
}

static void kernels_agree_with_plain_c(G_GNUC_UNUSED void **state)
{
    const char *wrong = find_wrong_chip_kernel();
    assert_string_equal(wrong ? wrong : "", "");
}

static void its_own_maths_is_close_to_libm(G_GNUC_UNUSED void **state)
{
    for (int i = -2000; i <= 2000; i++) {
        const float x = (float)i * 0.0113F, power = expf(x);
        assert_near(qed_chip_exp(x) / power, 1, 3e-6);
        assert_near(qed_chip_log2(power), log2f(power), 4e-6);
        assert_near(qed_chip_inverse_root(power) * sqrtf(power), 1, 3e-6);
    }
    assert_true(qed_chip_exp(INFINITY) > 1e12F && qed_chip_exp(-INFINITY) > 0);
}

static void the_image_opens_in_a_larger_slot_and_passes_its_self_test(G_GNUC_UNUSED void **state)
{
    g_autofree char *slot = memcpy(g_malloc0(micro.size + 4096), micro.image, micro.size);
    qed_chip_model model;
    assert_int_equal(qed_chip_open(&model, slot, micro.size + 4096), QED_CHIP_OK);
    assert_string_equal(model.name, "qed-micro");
    assert_string_equal(model.langs, "en-de");
    assert_int_equal(model.size, micro.size);
    assert_int_equal(qed_chip_self_test(&model, &work, &result), QED_CHIP_OK);
}

static qed_chip_status status_of(const void *bytes, size_t size)
{
    qed_chip_model model;
    g_autofree void *copy = g_memdup2(bytes, size);
    return qed_chip_open(&model, copy, size);
}

static void an_image_that_is_cut_short_or_of_another_version_is_refused(G_GNUC_UNUSED void **state)
{
    assert_int_equal(status_of(micro.image, 0), QED_CHIP_NOT_AN_IMAGE);
    assert_int_equal(status_of(micro.image, sizeof(qed_image) - 1), QED_CHIP_NOT_AN_IMAGE);
    assert_int_equal(status_of(micro.image, sizeof(qed_image)), QED_CHIP_DAMAGED);
    assert_int_equal(status_of(micro.image, micro.size - 1), QED_CHIP_DAMAGED);
    g_autofree qed_image *image = read_image(MICRO_IMAGE);
    image->version++;
    assert_int_equal(status_of(image, image->size), QED_CHIP_WRONG_VERSION);
    memset(image, 0xff, micro.size); // erased flash
    assert_int_equal(status_of(image, micro.size), QED_CHIP_NOT_AN_IMAGE);
}

static void any_flipped_bit_is_noticed(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree uint8_t *bytes = (uint8_t *)read_image(MICRO_IMAGE);
    for (size_t at = 0; at < micro.size; at += at < offsetof(qed_image, pages) ? 1 : 1999) {
        const uint8_t bit = (uint8_t)(1 << g_rand_int_range(random, 0, 8));
        bytes[at] ^= bit;
        assert_int_not_equal(status_of(bytes, micro.size), QED_CHIP_OK);
        bytes[at] ^= bit;
    }
}

static qed_chip_status reseal(qed_image *image, qed_chip_model *model)
{
    image->size = micro.size;
    image->checksum = qed_image_checksum(image);
    return qed_chip_open(model, image, micro.size);
}

static void a_right_checksum_does_not_excuse_an_index_out_of_range(G_GNUC_UNUSED void **state)
{
    for (int fault = 0; fault < 5; fault++) {
        g_autofree qed_image *image = read_image(MICRO_IMAGE);
        qed_image_parts parts;
        qed_image_lay_out(image, &parts);
        if (fault == 0)
            image->pages[0] = (uint8_t)(image->page_count + 1);
        if (fault == 1)
            ((uint16_t *)parts.entries.row_classes)[7] = (uint16_t)image->classes;
        if (fault == 2)
            image->ngram_slots += 1U << 30; // no change in 32 bits' worth of bytes
        if (fault == 3)
            memset(image->name, 'a', sizeof image->name);
        if (fault == 4)
            memset(image->test_texts[1], 'a', QED_TEST_TEXT_BYTES);
        assert_int_equal(reseal(image, &(qed_chip_model){0}), QED_CHIP_DAMAGED);
    }
}

static void assert_probability(float number)
{
    assert_true(number >= 0 && number <= 1);
}

// As a faulty exporter might make them: NaNs, wild rows in tables, characters of no known kind.
static void nonsense_under_a_right_checksum_fails_the_self_test_safely(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autofree char *longest = repeat_word("Haus", QED_CHIP_MAX_WORDS);
    for (int round = 0; round < 24; round++) {
        g_autofree qed_image *image = read_image(MICRO_IMAGE);
        qed_image_parts parts;
        qed_image_lay_out(image, &parts);
        const size_t classes = sizeof(uint16_t) * image->word_rows;
        g_autofree void *kept = g_memdup2(parts.entries.row_classes, classes);
        for (size_t at = sizeof *image; at < micro.size;
             at += 1 + g_rand_int(random) % (8 << round % 6))
            ((uint8_t *)image)[at] = (uint8_t)g_rand_int(random);
        memcpy((void *)parts.entries.row_classes, kept, classes);
        qed_chip_model model;
        assert_int_equal(reseal(image, &model), QED_CHIP_OK);
        assert_int_equal(qed_chip_self_test(&model, &work, &result), QED_CHIP_SELF_TEST_FAILED);
        assert_int_equal(score_on_chip(&model, longest, longest, true, &result), QED_CHIP_OK);
        assert_probability(result.hter);
        assert_probability(result.confidence);
        assert_probability(result.mt[0].p_bad);
    }
}

static void text_is_refused_just_where_glib_finds_it_invalid(G_GNUC_UNUSED void **state)
{
    static const uint8_t edges[] = {0,    'a',  0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0,
                                    0xc1, 0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5, 0xff};
    const size_t count = G_N_ELEMENTS(edges);
    for (size_t size = 1, all = count; size <= 4; size++, all *= count)
        for (size_t number = 0; number < all; number++) {
            g_autofree char *bytes = g_malloc(size);
            for (size_t i = 0, rest = number; i < size; i++, rest /= count)
                bytes[i] = (char)edges[rest % count];
            const qed_chip_pair pair = {{NULL, 0}, {bytes, size}, false};
            assert_int_equal(qed_chip_score(&micro, &pair, &work, &result),
                             g_utf8_validate_len(bytes, size, NULL) ? QED_CHIP_OK
                                                                    : QED_CHIP_INVALID_TEXT);
        }
    assert_int_equal(score_on_chip(&micro, "\xff", MT, true, &result), QED_CHIP_INVALID_TEXT);
}

static void one_word_or_byte_too_many_is_too_long(G_GNUC_UNUSED void **state)
{
    for (int over = 0; over <= 1; over++) {
        g_autofree char *words = repeat_word("Haus", QED_CHIP_MAX_WORDS + over);
        g_autofree char *bytes = g_strnfill(QED_CHIP_MAX_TEXT_BYTES + over, 'a');
        const qed_chip_status wanted = over ? QED_CHIP_TOO_LONG : QED_CHIP_OK;
        for (int pretokenized = 0; pretokenized <= 1; pretokenized++) {
            assert_int_equal(score_on_chip(&micro, words, MT, pretokenized, &result), wanted);
            assert_int_equal(score_on_chip(&micro, SRC, words, pretokenized, &result), wanted);
            assert_int_equal(score_on_chip(&micro, bytes, bytes, pretokenized, &result), wanted);
        }
    }
    g_autofree char *signs = g_strnfill(QED_CHIP_MAX_TEXT_BYTES, '!');
    assert_int_equal(score_on_chip(&micro, SRC, signs, false, &result), QED_CHIP_TOO_LONG);
}

static void assert_same_words(const GArray *host, const qed_chip_word *words, unsigned count,
                              const char *text)
{
    bool same = host->len == count;
    for (unsigned i = 0; same && i < count; i++) {
        const qed_word *word = &g_array_index(host, qed_word, i);
        same = word->byte_start == words[i].byte_start && word->byte_end == words[i].byte_end &&
               word->start == words[i].start && word->end == words[i].end;
    }
    if (!same)
        fail_msg("the words of '%s' differ", g_strescape(text, NULL));
}

static void assert_same_verdicts(const GArray *host, const qed_chip_verdict *verdicts)
{
    for (unsigned i = 0; i < host->len; i++) {
        assert_near(verdicts[i].p_bad, g_array_index(host, qed_verdict, i).p_bad, 0);
        assert_int_equal(verdicts[i].bad, g_array_index(host, qed_verdict, i).bad);
    }
}

static void assert_begins_as_on_the_host(qed_splitter *splitter, bool pretokenized, const char *src,
                                         const char *mt)
{
    g_auto(qed_result) host = {.segment = {.src = g_strdup(src), .mt = g_strdup(mt)}};
    const bool needs_model = qed_begin_result(&host, splitter, &(qed_pair){0});
    assert_int_equal(score_on_chip(&micro, src, mt, pretokenized, &result), QED_CHIP_OK);
    assert_same_words(host.src_words, result.src_words, result.src_count, src);
    assert_same_words(host.mt_words, result.mt_words, result.mt_count, mt);
    assert_int_equal(result.flags, host.flags);
    if (needs_model)
        return;
    assert_near(result.hter, host.hter, 0);
    assert_same_verdicts(host.verdicts[QED_MT_WORDS], result.mt);
    assert_same_verdicts(host.verdicts[QED_GAPS], result.gaps);
    assert_same_verdicts(host.verdicts[QED_SRC_WORDS], result.src);
}

static void words_flags_and_empty_sides_are_as_on_the_host(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int pretokenized = 0; pretokenized <= 1; pretokenized++) {
        g_autoptr(qed_splitter) splitter = qed_splitter_new(pretokenized, NULL);
        assert_begins_as_on_the_host(splitter, pretokenized, "Über Berlin !", "über BERLIN !");
        for (int round = 0; round < 1500; round++) {
            g_autofree char *src = make_up_text(random, 14), *mt = make_up_text(random, 14);
            assert_begins_as_on_the_host(splitter, pretokenized, src, round % 4 ? mt : src);
        }
    }
}

static void characters_that_it_does_not_describe_leave_no_confidence(G_GNUC_UNUSED void **state)
{
    score(SRC, MT);
    assert_true(result.confidence > 0);
    score(SRC, "Die Bru\u0308cke wurde 1894 gebaut 👍.");
    assert_true(result.confidence == 0 && result.flags == 0);
    assert_int_equal(result.mt_count, 7);
    score(SRC, "Мост построили в 1894 году.");
    assert_true(result.confidence == 0 && result.flags == QED_CHIP_UNTRAINED_PAIR);
}

static void a_result_owes_nothing_to_what_the_work_area_held(G_GNUC_UNUSED void **state)
{
    for (int filling = 0; filling <= UINT8_MAX; filling += 51) {
        memset(&work, filling, sizeof work);
        memset(&result, filling, sizeof result);
        assert_int_equal(qed_chip_self_test(&micro, &work, &result), QED_CHIP_OK);
    }
}

static void gross_failures_score_worse_and_are_offloaded(G_GNUC_UNUSED void **state)
{
    score(SRC, MT);
    const float sound = result.hter;
    const char *const failures[] = {SRC, "Die Katze Kartoffel gestern blau singen."};
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++) {
        score(SRC, failures[i]);
        assert_true(result.hter > sound + 0.2F);
        assert_true(result.confidence < qed_chip_threshold_for_share(&micro, 0.25F));
    }
}

static void thresholds_follow_the_table(G_GNUC_UNUSED void **state)
{
    qed_image image = {0};
    const qed_chip_model model = {.image = &image};
    for (int step = 0; step <= QED_OFFLOAD_STEPS; step++) // the correlation dips at first
        image.offloading[step] = (qed_offload_step){0.2F + 0.03F * (float)step,
                                                    step == 1 ? 0.2F : 0.3F + 0.01F * (float)step};
    assert_near(qed_chip_threshold_for_share(&model, 0), 0, 0);
    assert_near(qed_chip_threshold_for_share(&model, NAN), 0, 0);
    assert_near(qed_chip_threshold_for_share(&model, 0.525F), 0.515, 1e-6);
    assert_true(qed_chip_threshold_for_share(&model, 1) > 1);
    assert_true(qed_chip_threshold_for_share(&model, 7) > 1);
    assert_near(qed_chip_threshold_for_accuracy(&model, 0), 0, 0);
    assert_near(qed_chip_threshold_for_accuracy(&model, 0.25F), 0, 1e-30);
    assert_near(qed_chip_threshold_for_accuracy(&model, 0.405F), 0.515, 1e-5);
    assert_true(qed_chip_threshold_for_accuracy(&model, 0.6F) > 1);
}

static void any_target_offloads_what_the_image_cannot_judge(G_GNUC_UNUSED void **state)
{
    score("Мост закрыт.", "Die Brücke ist zu.");
    assert_true(result.confidence < qed_chip_threshold_for_accuracy(&micro, 0.1F));
    assert_true(result.confidence < qed_chip_threshold_for_share(&micro, 0.001F));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_agree_with_plain_c),
        cmocka_unit_test(its_own_maths_is_close_to_libm),
        cmocka_unit_test(the_image_opens_in_a_larger_slot_and_passes_its_self_test),
        cmocka_unit_test(an_image_that_is_cut_short_or_of_another_version_is_refused),
        cmocka_unit_test(any_flipped_bit_is_noticed),
        cmocka_unit_test(a_right_checksum_does_not_excuse_an_index_out_of_range),
        cmocka_unit_test(nonsense_under_a_right_checksum_fails_the_self_test_safely),
        cmocka_unit_test(text_is_refused_just_where_glib_finds_it_invalid),
        cmocka_unit_test(one_word_or_byte_too_many_is_too_long),
        cmocka_unit_test(words_flags_and_empty_sides_are_as_on_the_host),
        cmocka_unit_test(characters_that_it_does_not_describe_leave_no_confidence),
        cmocka_unit_test(a_result_owes_nothing_to_what_the_work_area_held),
        cmocka_unit_test(gross_failures_score_worse_and_are_offloaded),
        cmocka_unit_test(thresholds_follow_the_table),
        cmocka_unit_test(any_target_offloads_what_the_image_cannot_judge),
    };
    return cmocka_run_group_tests(tests, open_micro, free_micro);
}
