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

void write_toy_set(const char *prefix, int pairs, int words, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GString *files[FILES];
    for (int file = 0; file < FILES; file++)
        files[file] = g_string_new(NULL);
    for (int i = 0; i < pairs; i++)
        add_pair(files, words, random);
    for (int file = 0; file < FILES; file++) {
        g_autofree char *path = g_strconcat(prefix, endings[file], NULL);
        g_autofree char *text = g_string_free(files[file], false);
        write_text(path, text);
    }
}
