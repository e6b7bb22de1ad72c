#include "tests/support/toy_sets.h"

#include "tests/support/support.h"

enum { SRC, MT, PE, TAGS, SOURCE_TAGS, HTER, FILES };
enum { MISTRANSLATED, AFTER_GAP };

static const char *const endings[FILES] = {".src", ".mt", ".pe", ".tags", ".source_tags", ".hter"};
static const char *const dictionary[][3] = {
    [MISTRANSLATED] = {"bank", "Ufer", "Bank"},
    [AFTER_GAP] = {"house", "Haus", "Haus"},
    {"the", "die", "die"},
    {"is", "ist", "ist"},
    {"and", "und", "und"},
    {"in", "im", "im"},
    {"open", "auf", "auf"},
    {"they", "sie", "sie"},
};

static const char *tag(bool bad)
{
    return bad ? "BAD" : "OK";
}

static void add_pair(GString *const files[FILES], int words, GRand *random)
{
    const double error_rate = g_rand_double_range(random, 0, 0.6);
    int errors = 0;
    for (int i = 0; i < words; i++) {
        const bool bad = g_rand_double(random) < error_rate;
        const int word =
            bad ? MISTRANSLATED : g_rand_int_range(random, AFTER_GAP, G_N_ELEMENTS(dictionary));
        const char end = i + 1 < words ? ' ' : '\n';
        for (int side = SRC; side <= PE; side++)
            g_string_append_printf(files[side], "%s%c", dictionary[word][side], end);
        g_string_append_printf(files[TAGS], "%s %s ", tag(word == AFTER_GAP), tag(bad));
        g_string_append_printf(files[SOURCE_TAGS], "%s%c", tag(bad), end);
        errors += bad;
    }
    g_string_append(files[TAGS], "OK\n");
    g_string_append_printf(files[HTER], "%f\n", (double)errors / words);
}

static void append_word(GString *file, const char *word)
{
    const bool begins_line = file->len == 0 || file->str[file->len - 1] == '\n';
    g_string_append_printf(file, "%s%s", begins_line ? "" : " ", word);
}

static void append_made_up(GString *file, const char *start, int word)
{
    g_autofree char *text = g_strdup_printf("%s%c%c", start, 'a' + word / 4, 'k' + word % 4);
    append_word(file, text);
}

// The source has words from the lower half or from the upper, and the errors are from the other.
static void add_confusing_pair(GString *const files[FILES], int most_words, GRand *random)
{
    enum { HALF = 12 };
    const int words = g_rand_int_range(random, most_words / 2, most_words + 1);
    const int half = HALF * g_rand_boolean(random);
    const double error_rate = g_rand_double_range(random, 0, 0.4);
    int errors = 0;
    for (int i = 0; i < words; i++) {
        const bool bad = g_rand_double(random) < error_rate;
        const int word = half + g_rand_int_range(random, 0, HALF);
        append_made_up(files[SRC], "so", word);
        append_made_up(files[PE], "tü", word);
        append_made_up(files[MT], "tü",
                       bad ? HALF - half + g_rand_int_range(random, 0, HALF) : word);
        g_string_append_printf(files[TAGS], "%s %s ", tag(word % HALF < 2 && !bad), tag(bad));
        append_word(files[SOURCE_TAGS], tag(bad));
        errors += bad;
    }
    g_string_append(files[TAGS], "OK");
    g_string_append_printf(files[HTER], "%f", (double)errors / words);
    for (int file = 0; file < FILES; file++)
        g_string_append_c(files[file], '\n');
}

typedef void pair_maker(GString *const files[FILES], int words, GRand *random);

static void write_set(const char *prefix, pair_maker *add, int pairs, int words, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GString *files[FILES];
    for (int file = 0; file < FILES; file++)
        files[file] = g_string_new(NULL);
    for (int i = 0; i < pairs; i++)
        add(files, words, random);
    for (int file = 0; file < FILES; file++) {
        g_autofree char *path = g_strconcat(prefix, endings[file], NULL);
        g_autofree char *text = g_string_free(files[file], false);
        write_text(path, text);
    }
}

void write_toy_set(const char *prefix, int pairs, int words, unsigned seed)
{
    write_set(prefix, add_pair, pairs, words, seed);
}

void write_confusing_set(const char *prefix, int pairs, unsigned seed)
{
    write_set(prefix, add_confusing_pair, pairs, 10, seed);
}
