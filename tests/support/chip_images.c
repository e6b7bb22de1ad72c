#include "tests/support/chip_images.h"

#include <string.h>

qed_image *read_image(const char *path)
{
    g_autofree char *bytes = NULL;
    size_t size = 0;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    return g_memdup2(bytes, size);
}

qed_chip_model open_image(const qed_image *image)
{
    qed_chip_model model;
    assert_int_equal(qed_chip_open(&model, image, image->size), QED_CHIP_OK);
    return model;
}

qed_chip_status score_on_chip(const qed_chip_model *model, const char *src, const char *mt,
                              bool pretokenized, qed_chip_result *result)
{
    static qed_chip_work work;
    const qed_chip_pair pair = {{src, strlen(src)}, {mt, strlen(mt)}, pretokenized};
    return qed_chip_score(model, &pair, &work, result);
}

char *make_up_text(GRand *random, int most)
{
    static const char *const pieces[] = {
        "the", "Der",  "house",  "Haus",   "war",    "was",    "Straße", "ÜBER",   "Dr",    "bzw",
        "A",   "s",    "1894",   "3",      "İ",      "ș",      "½",      ".",      ".",     ",",
        "-",   "‑",    "'",      "’",      "„",      "(",      "%",      "€",      "™",     "…",
        "\r",  "\x01", "\u00a0", "\u00ad", "\u200b", "\u200d", "\u200e", "\u2009", "\u20d7"};
    GString *text = g_string_new(NULL);
    for (int left = g_rand_int_range(random, 0, most + 1); left > 0; left--) {
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_string_append(text, g_rand_boolean(random) ? " " : "");
    }
    return g_string_free(text, false);
}

char *repeat_word(const char *word, int count)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%s%s", i > 0 ? " " : "", word);
    return g_string_free(text, false);
}
