#include "host/text/words.h"
#include "tests/support/support.h"

#include <string.h>

static GArray *split(bool pretokenized, const char *text)
{
    g_autoptr(qed_splitter) splitter = qed_splitter_new(pretokenized, NULL);
    assert_non_null(splitter);
    return qed_split_words(splitter, text);
}

// `expected` has '|' between its words, which are cut out by their code-point offsets.
static void assert_words(bool pretokenized, const char *text, const char *expected)
{
    g_autoptr(GArray) words = split(pretokenized, text);
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < words->len; i++) {
        const qed_word word = g_array_index(words, qed_word, i);
        g_autofree char *spelling = g_utf8_substring(text, word.start, word.end);
        assert_int_equal(word.byte_end - word.byte_start, strlen(spelling));
        assert_memory_equal(text + word.byte_start, spelling, strlen(spelling));
        g_string_append_printf(found, "%s%s", i ? "|" : "", spelling);
    }
    assert_string_equal(found->str, expected);
}

static void assert_raw(const char *text, const char *expected)
{
    assert_words(false, text, expected);
}

static void punctuation_follows_moses(G_GNUC_UNUSED void **state)
{
    assert_raw("„Nein“, sagte sie (leise)!?", "„|Nein|“|,|sagte|sie|(|leise|)|!|?");
    assert_raw("well-known Ein- und Ausgang - U.S.-led", "well-known|Ein-|und|Ausgang|-|U.S.-led");
    assert_raw("1,000.50 or -3,5%, .22 a,b at 10:30", "1,000.50|or|-3,5|%|,|.22|a|,|b|at|10|:|30");
    assert_raw("John's don’t 'quoted' the boys' 1990's",
               "John|'s|don|’t|'|quoted|'|the|boys|'|1990|'s");
    assert_raw("Wait...what... no", "Wait|...|what|...|no");
}

static void periods_end_sentences_but_not_abbreviations(G_GNUC_UNUSED void **state)
{
    assert_raw("It ended. Then 1990. More.", "It|ended|.|Then|1990|.|More|.");
    assert_raw("Dr. J. Doe, etc. and the U.S. Navy", "Dr.|J.|Doe|,|etc.|and|the|U.S.|Navy");
    assert_raw("am 3. Mai auf example.com. Plan B.", "am|3.|Mai|auf|example.com|.|Plan|B|.");
}

static void scripts_without_blanks_are_split(G_GNUC_UNUSED void **state)
{
    assert_raw("我们喜欢音乐，2024年用GPU。", "我们|喜欢|音乐|，|2024|年|用|GPU|。");
    assert_raw("私はコーヒーが好きです", "私|は|コーヒー|が|好き|です");
    assert_raw("ฉันกินข้าว", "ฉัน|กิน|ข้าว");
}

static void scripts_with_blanks_keep_their_words(G_GNUC_UNUSED void **state)
{
    assert_raw("आउने छ। 안녕하세요 세계! مرحبا، ＧＰＵ", "आउने|छ|।|안녕하세요|세계|!|مرحبا|،|ＧＰＵ");
    assert_raw("Tu\u0308r Ha\u00ADfen ප්\u200Dරදේශ", "Tu\u0308r|Ha\u00ADfen|ප්\u200Dරදේශ");
}

static void emoji_are_whole_words(G_GNUC_UNUSED void **state)
{
    assert_raw("Zwei  Boote 😀 liegen", "Zwei|Boote|😀|liegen");
    assert_raw("ja👍🏽👨\u200D👩\u200D👧🇩🇪🇫🇷ok",
               "ja|👍🏽|👨\u200D👩\u200D👧|🇩🇪|🇫🇷|ok");
    assert_raw("a1\uFE0F\u20E3ℹ\uFE0Fb", "a|1\uFE0F\u20E3|ℹ\uFE0F|b");
}

static void invisible_text_has_no_words(G_GNUC_UNUSED void **state)
{
    assert_raw("", "");
    assert_raw(" \t\u00A0\u3000\u200B\u200D\uFEFF\u00AD\u3164\x01\uFE0F", "");
    assert_raw("\u200Ea\u00A0b\u200Bc \u0301", "a|b|c|\u0301");
}

static void pretokenized_words_stand_as_they_are(G_GNUC_UNUSED void **state)
{
    assert_words(true, "  it's,  1\u00A0000\t我们喜欢 \u3000 ", "it's,|1\u00A0000|我们喜欢|\u3000");
    assert_words(true, " \t ", "");
}

static GString *random_text(GRand *random)
{
    static const char *const parts[] = {"a", "B",  "7",      ".",      ",",      "'",     "-",
                                        " ", "\n", "Dr",     "汉",     "字",     "ก",     "\u0E31",
                                        "😀", "🇩",  "\u0301", "\u200D", "\u00AD", "\u0600"};
    GString *text = g_string_new(NULL);
    for (int count = g_rand_int_range(random, 0, 12); count > 0; count--)
        g_string_append(text, parts[g_rand_int_range(random, 0, G_N_ELEMENTS(parts))]);
    return text;
}

static void assert_invisible(const char *start, const char *end)
{
    for (const char *at = start; at < end; at = g_utf8_next_char(at))
        assert_non_null(g_utf8_strchr(" \n\u200D\u00AD", -1, g_utf8_get_char(at)));
}

static void each_visible_character_is_in_one_word(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(qed_splitter) splitter = qed_splitter_new(false, NULL);
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) text = random_text(random);
        g_autoptr(GArray) words = qed_split_words(splitter, text->str);
        uint32_t covered = 0;
        for (guint i = 0; i < words->len; i++) {
            const qed_word word = g_array_index(words, qed_word, i);
            assert_in_range(word.byte_start, covered, word.byte_end - 1);
            assert_int_equal(word.start, g_utf8_strlen(text->str, word.byte_start));
            assert_int_equal(word.end, g_utf8_strlen(text->str, word.byte_end));
            assert_invisible(text->str + covered, text->str + word.byte_start);
            covered = word.byte_end;
        }
        assert_invisible(text->str + covered, text->str + text->len);
    }
}

// Quadratic work on this much text would outlast the test's time limit.
static void long_text_is_split_to_its_end(G_GNUC_UNUSED void **state)
{
    enum { REPEATS = 200000 };
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < REPEATS; i++)
        g_string_append(text, "喜欢音乐");
    g_autoptr(GArray) words = split(false, text->str);
    assert_int_equal(words->len, 2 * REPEATS);
    assert_int_equal(g_array_index(words, qed_word, words->len - 1).end, 4 * REPEATS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(punctuation_follows_moses),
        cmocka_unit_test(periods_end_sentences_but_not_abbreviations),
        cmocka_unit_test(scripts_without_blanks_are_split),
        cmocka_unit_test(scripts_with_blanks_keep_their_words),
        cmocka_unit_test(emoji_are_whole_words),
        cmocka_unit_test(invisible_text_has_no_words),
        cmocka_unit_test(pretokenized_words_stand_as_they_are),
        cmocka_unit_test(each_visible_character_is_in_one_word),
        cmocka_unit_test(long_text_is_split_to_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
