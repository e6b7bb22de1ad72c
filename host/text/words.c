#include "host/text/words.h"

#include "host/text/glyphs.h"

#include <string.h>
#include <unicode/uchar.h>

struct qed_splitter {
    UBreakIterator *clusters, *dictionary; // NULL for pretokenized text
};

qed_splitter *qed_splitter_new(bool pretokenized, GError **error)
{
    g_autoptr(qed_splitter) splitter = g_new0(qed_splitter, 1);
    UErrorCode status = U_ZERO_ERROR;
    if (!pretokenized) {
        splitter->clusters = ubrk_open(UBRK_CHARACTER, "", NULL, 0, &status);
        splitter->dictionary = ubrk_open(UBRK_WORD, "", NULL, 0, &status);
    }
    if (U_SUCCESS(status))
        return g_steal_pointer(&splitter);
    qed_fail(error, QED_ERROR_SYSTEM, "ICU cannot find words: %s", u_errorName(status));
    return NULL;
}

void qed_splitter_free(qed_splitter *splitter)
{
    if (!splitter)
        return;
    ubrk_close(splitter->clusters);
    ubrk_close(splitter->dictionary);
    g_free(splitter);
}

static void add_word(GArray *words, const char *text, uint32_t start, uint32_t end)
{
    const qed_word last =
        words->len ? g_array_index(words, qed_word, words->len - 1) : (qed_word){0};
    qed_word word = {.byte_start = start, .byte_end = end};
    word.start = last.end + g_utf8_pointer_to_offset(text + last.byte_end, text + start);
    word.end = word.start + g_utf8_pointer_to_offset(text + start, text + end);
    g_array_append_val(words, word);
}

static void split_at_blanks(const char *text, GArray *words)
{
    static const char blanks[] = " \t\n\v\f\r";
    for (size_t at = strspn(text, blanks); text[at]; at += strspn(text + at, blanks)) {
        const size_t length = strcspn(text + at, blanks);
        add_word(words, text, at, at + length);
        at += length;
    }
}

static bool has_case(G_GNUC_UNUSED const void *splitter, uint32_t character)
{
    return u_hasBinaryProperty((UChar32)character, UCHAR_CASED);
}

static bool is_lower(G_GNUC_UNUSED const void *splitter, uint32_t character)
{
    return u_isULowercase((UChar32)character);
}

// Offsets are asked for in rising order, so ICU passes over the text once.
static bool dictionary_breaks_at(const void *splitter, uint32_t offset)
{
    UBreakIterator *dictionary = ((const qed_splitter *)splitter)->dictionary;
    int32_t boundary = ubrk_current(dictionary);
    while (boundary != UBRK_DONE && (uint32_t)boundary < offset)
        boundary = ubrk_next(dictionary);
    return (uint32_t)boundary == offset;
}

static void split_raw(qed_splitter *splitter, const char *text, GArray *words)
{
    UErrorCode status = U_ZERO_ERROR;
    UText view = UTEXT_INITIALIZER;
    utext_openUTF8(&view, text, (int64_t)strlen(text), &status);
    ubrk_setUText(splitter->clusters, &view, &status);
    ubrk_setUText(splitter->dictionary, &view, &status);
    utext_close(&view);
    g_assert(U_SUCCESS(status)); // only an allocation can fail

    const qed_script script = {has_case, is_lower, dictionary_breaks_at, splitter};
    g_autoptr(GArray) glyphs = qed_find_glyphs(splitter->clusters, text);
    for (const qed_glyph *word = &g_array_index(glyphs, qed_glyph, 0); word->kind;) {
        const qed_glyph *end = qed_end_of_word(&script, word);
        add_word(words, text, word->start, end[-1].end);
        word = end;
    }
}

GArray *qed_split_words(qed_splitter *splitter, const char *text)
{
    GArray *words = g_array_new(false, false, sizeof(qed_word));
    if (splitter->clusters)
        split_raw(splitter, text, words);
    else
        split_at_blanks(text, words);
    return words;
}
