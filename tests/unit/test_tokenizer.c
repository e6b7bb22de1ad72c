#include "host/hub/hub.h"
#include "host/text/tokenizer.h"
#include "tests/support/support.h"
#include "tests/support/tiny_tokenizer.h"

#include <string.h>

static qed_tokenizer *open_tiny(void)
{
    write_tiny_tokenizer("tiny.model");
    qed_tokenizer *tokenizer = qed_tokenizer_open("tiny.model", NULL);
    assert_non_null(tokenizer);
    return tokenizer;
}

static char *ids_of(const qed_tokenizer *tokenizer, const char *text)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int32_t));
    qed_tokenizer_encode(tokenizer, text, strlen(text), ids);
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < ids->len; i++)
        g_string_append_printf(list, "%s%d", i ? " " : "", g_array_index(ids, int32_t, i));
    return g_string_free(list, false);
}

static void assert_ids(const qed_tokenizer *tokenizer, const char *text, const char *expected)
{
    g_autofree char *ids = ids_of(tokenizer, text);
    assert_string_equal(ids, expected);
}

static void assert_same_ids(const qed_tokenizer *tokenizer, const char *text, const char *other)
{
    g_autofree char *expected = ids_of(tokenizer, other);
    assert_ids(tokenizer, text, expected);
}

static void tiny_model_is_reproducible(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_tokenizer) tokenizer = open_tiny();
    assert_int_equal(qed_tokenizer_size(tokenizer), TINY_TOKENIZER_PIECES + 1);
    write_tiny_tokenizer("again.model");
    g_auto(outcome) comparison = run_shell("cmp tiny.model again.model");
    assert_int_equal(comparison.status, 0);
}

static void pieces_are_those_of_sentencepiece(G_GNUC_UNUSED void **state)
{
    static const char text[] = "Die Kinder öffnen 12 Türen,  the 世界's </s> ﬁrst Bahnhofstraße!";
    g_autoptr(qed_tokenizer) tokenizer = open_tiny();
    write_text("text", text);
    g_auto(outcome) reference =
        run_shell("spm_encode --model=tiny.model --output_format=id text |"
                  "awk '{ for (i = 1; i <= NF; i++) $i = $i ? $i + 1 : 3; printf \"%%s\", $0 }'");
    assert_contains(reference.out, " 3 ");
    assert_ids(tokenizer, text, reference.out);
}

static void encoding_appends_and_stops_at_the_length(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_tokenizer) tokenizer = open_tiny();
    g_autoptr(GArray) whole = g_array_new(false, false, sizeof(int32_t));
    g_autoptr(GArray) by_word = g_array_new(false, false, sizeof(int32_t));
    qed_tokenizer_encode(tokenizer, "Zwei Boote", 10, whole);
    qed_tokenizer_encode(tokenizer, "Zweig", 4, by_word);
    qed_tokenizer_encode(tokenizer, "Booten", 5, by_word);
    assert_in_range(whole->len, 2, 11);
    assert_int_equal(by_word->len, whole->len);
    assert_memory_equal(by_word->data, whole->data, whole->len * sizeof(int32_t));
}

static void spelling_of_accents_and_blanks_does_not_matter(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_tokenizer) tokenizer = open_tiny();
    assert_same_ids(tokenizer, "Tu\u0308r", "Tür");
    assert_same_ids(tokenizer, "Vie\u0302\u0323t", "Việt");
    assert_same_ids(tokenizer, " im\u00A0Haus\xC2\x85ist\t", "im Haus ist");
    assert_ids(tokenizer, "", "");
    assert_ids(tokenizer, " \u200B\x01", "");
    assert_ids(tokenizer, "<unk> <unk>", "3 3");
}

static void assert_refused(const char *path, const char *cause)
{
    g_autoptr(GError) error = NULL;
    assert_null(qed_tokenizer_open(path, &error));
    assert_true(g_error_matches(error, QED_ERROR, QED_ERROR_MODEL));
    assert_contains(error->message, path);
    assert_contains(error->message, cause);
}

static void damaged_models_are_refused(G_GNUC_UNUSED void **state)
{
    assert_refused("absent.model", "No such file");
    write_text("page.model", "<html>Not found</html>");
    assert_refused("page.model", "damaged");

    write_tiny_tokenizer("tiny.model");
    g_autofree char *bytes = NULL;
    size_t size = 0;
    assert_true(g_file_get_contents("tiny.model", &bytes, &size, NULL));
    for (size_t kept = 0; kept < size; kept += kept < 200 ? 1 : size / 20) {
        write_bytes("cut.model", bytes, kept);
        assert_refused("cut.model", "damaged");
    }
}

static void other_numberings_are_refused(G_GNUC_UNUSED void **state)
{
    g_auto(outcome) training =
        run_shell("echo 'a fine fish' > text; spm_train --input=text --model_prefix=other"
                  " --model_type=char --bos_id=0 --eos_id=1 --unk_id=2");
    assert_int_equal(training.status, 0);
    assert_refused("other.model", "special pieces");
}

// The expected ids are those of transformers' XLMRobertaTokenizer.
static void real_ids_are_those_of_hugging_face(G_GNUC_UNUSED void **state)
{
    char *folder = qed_hub_locate("FacebookAI/xlm-roberta-base", NULL, NULL);
    if (!folder)
        skip();
    g_autofree char *path = g_build_filename(folder, "sentencepiece.bpe.model", NULL);
    g_free(folder);
    g_autoptr(qed_tokenizer) tokenizer = qed_tokenizer_open(path, NULL);
    assert_non_null(tokenizer);
    assert_int_equal(qed_tokenizer_size(tokenizer), 250001);
    assert_ids(tokenizer, "Hello world!", "35378 8999 38");
    assert_ids(tokenizer, "你好，世界", "6 124084 4 3221");
    assert_ids(tokenizer, "2222222", "1039 4015 132537"); // a tie that floats break the other way
    assert_ids(tokenizer, "\u0DAF\u0DD9\u0DCA", "17948 3590"); // a Sinhala vowel sign in two parts
    assert_ids(tokenizer, "Die<unk>n 𓀀𓀁", "622 3 653 6 3");
    assert_same_ids(tokenizer, "Vie\u0302\u0323t \u1112\u1161\u11AB \u304B\u3099", "Việt 한 が");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(tiny_model_is_reproducible),
        scratch_test(pieces_are_those_of_sentencepiece),
        scratch_test(encoding_appends_and_stops_at_the_length),
        scratch_test(spelling_of_accents_and_blanks_does_not_matter),
        scratch_test(damaged_models_are_refused),
        scratch_test(other_numberings_are_refused),
        cmocka_unit_test(real_ids_are_those_of_hugging_face),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
