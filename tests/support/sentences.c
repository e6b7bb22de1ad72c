#include "tests/support/sentences.h"

#include "tests/support/support.h"

qed_sentence *sentence_of(const char *text)
{
    g_autoptr(qed_splitter) splitter = qed_splitter_new(true, NULL);
    return qed_sentence_split(splitter, text);
}

char *text_of(const qed_sentence *sentence)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < sentence->count; i++)
        g_string_append_printf(text, "%s%s", i ? " " : "", sentence->words[i]);
    return g_string_free(text, false);
}

GStrv read_lines(const char *path)
{
    g_autofree char *text = read_text(path);
    GStrv lines = g_strsplit(text, "\n", -1);
    const guint count = g_strv_length(lines);
    assert_true(count > 0);
    assert_string_equal(lines[count - 1], "");
    g_free(g_steal_pointer(&lines[count - 1]));
    return lines;
}

void make_toy_pair(GRand *random, GString *src, GString *target)
{
    enum { LETTERS = 26, VOCABULARY = 100 };
    int words[VOCABULARY];
    for (int i = 0; i < VOCABULARY; i++) {
        const int place = g_rand_int_range(random, 0, i + 1);
        words[i] = place == i ? i : words[place];
        words[place] = i;
    }
    for (int i = 0; i < TOY_WORDS; i++) {
        const int word = words[i], swapped = words[i ^ 1];
        const char *blank = i ? " " : "";
        g_string_append_printf(src, "%ss%c%c", blank, 'a' + word / LETTERS, 'a' + word % LETTERS);
        g_string_append_printf(target, "%st%c%c", blank, 'a' + swapped / LETTERS,
                               'a' + swapped % LETTERS);
    }
}

void write_toy_corpus(const char *src_path, const char *target_path, int pairs)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) src = g_string_new(NULL);
    g_autoptr(GString) target = g_string_new(NULL);
    for (int i = 0; i < pairs; i++) {
        make_toy_pair(random, src, target);
        g_string_append_c(src, '\n');
        g_string_append_c(target, '\n');
    }
    write_text(src_path, src->str);
    write_text(target_path, target->str);
}
