#include "host/synth/synth.h"
#include "tests/support/expect.h"
#include "tests/support/sentences.h"

#include <string.h>

enum { PAIRS = 2000 };

typedef struct {
    size_t substitutions, insertions;
} requests;

// Its words name their source, so that the test can tell where each belongs.
static bool fill_in(void *context, qed_cloze *clozes, size_t count, G_GNUC_UNUSED GError **error)
{
    requests *seen = context;
    for (const qed_cloze *cloze = clozes; cloze < clozes + count; cloze++) {
        const size_t before = seen->substitutions + seen->insertions;
        for (qed_slot *slot = cloze->slots; slot < cloze->slots + cloze->count; slot++) {
            if (!slot->masked)
                continue;
            slot->fill = g_strdup_printf("?%s/%.3f", cloze->src->words[0], slot->draw);
            ++*(slot->word ? &seen->substitutions : &seen->insertions);
        }
        assert_true(seen->substitutions + seen->insertions > before);
    }
    return true;
}

static bool synthesise(const qed_filler *filler, const char *prefix, uint32_t seed, GError **error)
{
    write_toy_corpus("s", "r", PAIRS);
    const qed_synth_job job = {
        .labels = {.src_path = "s", .pe_path = "r", .prefix = prefix, .pretokenized = true},
        .filler = filler,
        .seed = seed,
    };
    return qed_synth(&job, error);
}

static double share_of_hter_up_to(double limit)
{
    g_auto(GStrv) lines = read_lines("set.hter");
    int count = 0;
    for (char **line = lines; *line; line++)
        count += g_ascii_strtod(*line, NULL) <= limit;
    return (double)count / PAIRS;
}

// The expected shares are those of the MLQE-PE training sets.
static void hter_is_spread_like_that_of_post_edits(G_GNUC_UNUSED void **state)
{
    requests seen = {0};
    assert_true(synthesise(&(qed_filler){fill_in, .context = &seen}, "set", 1, NULL));
    assert_near(share_of_hter_up_to(0), 0.17, 0.04);
    assert_near(share_of_hter_up_to(0.37), 0.52, 0.06);
    assert_near(share_of_hter_up_to(0.7), 0.82, 0.06);
    assert_near((double)seen.insertions / (double)seen.substitutions, 1.0 / 6, 0.04);
}

typedef struct {
    int longer, shorter, reordered;
} shapes;

static void check_row(const char *src, const char *mt_text, const char *pe, const char *tag_text,
                      shapes *seen)
{
    g_autoptr(qed_sentence) mt = sentence_of(mt_text);
    g_autoptr(qed_sentence) tags = sentence_of(tag_text);
    const char *previous = pe;
    for (unsigned i = 0; i < mt->count; i++) {
        if (mt->words[i][0] == '?') {
            assert_memory_equal(mt->words[i] + 1, src, strcspn(src, " "));
            assert_string_equal(tags->words[2 * i + 1], "BAD");
            continue;
        }
        const char *place = strstr(pe, mt->words[i]);
        assert_non_null(place);
        seen->reordered += place < previous;
        previous = place;
    }
    seen->longer += mt->count > TOY_WORDS;
    seen->shorter += mt->count < TOY_WORDS;
}

static void every_kind_of_edit_is_made_and_filled_words_are_bad(G_GNUC_UNUSED void **state)
{
    assert_true(synthesise(&(qed_filler){fill_in, .context = &(requests){0}}, "set", 1, NULL));
    g_auto(GStrv) src = read_lines("set.src");
    g_auto(GStrv) mt = read_lines("set.mt");
    g_auto(GStrv) pe = read_lines("set.pe");
    g_auto(GStrv) tags = read_lines("set.tags");
    shapes seen = {0};
    for (int i = 0; i < PAIRS; i++)
        check_row(src[i], mt[i], pe[i], tags[i], &seen);
    assert_in_range(seen.longer, PAIRS / 20, PAIRS / 2);
    assert_in_range(seen.shorter, PAIRS / 20, PAIRS / 2);
    assert_in_range(seen.reordered, PAIRS / 20, PAIRS / 2);
}

static void the_seed_decides_the_noise(G_GNUC_UNUSED void **state)
{
    const qed_filler filler = {fill_in, .context = &(requests){0}};
    assert_true(synthesise(&filler, "first", 1, NULL));
    assert_true(synthesise(&filler, "again", 1, NULL));
    assert_true(synthesise(&filler, "other", 2, NULL));
    assert_prints("cmp first.mt again.mt && ! cmp -s first.mt other.mt && cmp r other.pe", "");
}

static bool fill_with_two_words(G_GNUC_UNUSED void *context, qed_cloze *clozes,
                                G_GNUC_UNUSED size_t count, G_GNUC_UNUSED GError **error)
{
    for (unsigned i = 0; i < clozes->count; i++)
        clozes->slots[i].fill = g_strdup("two words");
    return true;
}

static void a_wrong_answer_is_an_error(G_GNUC_UNUSED void **state)
{
    g_autoptr(GError) error = NULL;
    assert_false(synthesise(&(qed_filler){.fill = fill_with_two_words}, "set", 1, &error));
    assert_contains(error->message, "gave no single word");
    assert_prints("ls", "r\ns\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(hter_is_spread_like_that_of_post_edits),
        scratch_test(every_kind_of_edit_is_made_and_filled_words_are_bad),
        scratch_test(the_seed_decides_the_noise),
        scratch_test(a_wrong_answer_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
