// Raw text is split as the Moses tokenizer split the training data, without knowing the language.
#include "host/text/words.h"

#include "host/text/glyphs.h"

#include <string.h>
#include <unicode/uchar.h>

enum {
    LETTER = QED_GLYPH_LETTER,
    DIGIT = QED_GLYPH_DIGIT,
    HYPHEN = QED_GLYPH_HYPHEN,
    PERIOD = QED_GLYPH_PERIOD,
    ALPHANUMERIC = LETTER | DIGIT,
};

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

// Whether `glyph` is of one of the `kinds` and touches the glyph before it.
static bool follows(const qed_glyph *glyph, unsigned kinds)
{
    return !glyph->after_blank && (glyph->kind & kinds);
}

// Those that a capital usually follows, in English and German.
static bool is_abbreviation(const qed_glyph *word, const qed_glyph *end)
{
    static const char *const known[] = {"Mr",  "Mrs",  "Ms",  "Dr",  "Prof", "St",  "Gen",
                                        "Col", "Capt", "Lt",  "Maj", "Sgt",  "Adm", "Rev",
                                        "Gov", "Sen",  "v",   "vs",  "Nr",   "bzw", "ca",
                                        "Chr", "II",   "III", "IV",  "VI",   "VII", NULL};
    enum { LONGEST = 4 };
    char spelling[LONGEST + 1] = "";
    for (int i = 0; word + i < end; i++) {
        if (i == LONGEST || word[i].base > G_MAXINT8)
            return false;
        spelling[i] = (char)word[i].base;
    }
    return g_strv_contains(known, spelling);
}

// Whether a period at the end of `word` is part of it, rather than the end of a sentence.
static bool keeps_period(const qed_glyph *word, const qed_glyph *period)
{
    const ptrdiff_t length = period - word;
    const qed_glyph *last = period - 1;
    const qed_glyph *next = period + 1;
    const bool initial = length == 1 && u_hasBinaryProperty((UChar32)word->base, UCHAR_CASED);
    const bool dotted = last->kind == LETTER && ((length > 2 && last[-1].kind == PERIOD) ||
                                                 (length > 3 && last[-2].kind == PERIOD));
    const bool ordinal = length <= 2 && word->kind == DIGIT && last->kind == DIGIT;
    const bool text_goes_on = next->kind != 0;
    return text_goes_on && (initial || dotted || ordinal || u_isULowercase((UChar32)next->base) ||
                            is_abbreviation(word, period));
}

static bool period_continues(const qed_glyph *word, const qed_glyph *period)
{
    if (period[-1].kind == PERIOD)
        return true;
    if (!(period[-1].kind & ALPHANUMERIC) || follows(period + 1, PERIOD))
        return false;
    return follows(period + 1, ALPHANUMERIC) || keeps_period(word, period);
}

static bool alphanumeric_continues(const qed_glyph *word, const qed_glyph *glyph)
{
    const qed_glyph *previous = glyph - 1;
    const bool alone = previous == word;
    switch (previous->kind) {
    case PERIOD: // 3.5 and .5, but not an ellipsis
        return alone ? previous->after_blank : previous[-1].kind != PERIOD;
    case QED_GLYPH_COMMA:
        return !alone;
    case QED_GLYPH_APOSTROPHE: // 's, but not an opening quotation mark
        return glyph->kind == LETTER && !previous->after_blank &&
               (previous[-1].kind & ALPHANUMERIC);
    default:
        return previous->kind & (ALPHANUMERIC | HYPHEN);
    }
}

// Offsets are asked for in rising order, so ICU passes over the text once.
static bool dictionary_breaks_at(UBreakIterator *dictionary, uint32_t offset)
{
    int32_t boundary = ubrk_current(dictionary);
    while (boundary != UBRK_DONE && (uint32_t)boundary < offset)
        boundary = ubrk_next(dictionary);
    return (uint32_t)boundary == offset;
}

// Whether `glyph` belongs to the word that starts at `word` and has come up to it.
static bool continues(UBreakIterator *dictionary, const qed_glyph *word, const qed_glyph *glyph)
{
    const unsigned previous = glyph[-1].kind;
    switch (glyph->after_blank ? 0 : glyph->kind) {
    case LETTER:
    case DIGIT:
        return alphanumeric_continues(word, glyph);
    case HYPHEN:
        return previous & (ALPHANUMERIC | HYPHEN) || (previous == PERIOD && word->kind != PERIOD);
    case PERIOD:
        return period_continues(word, glyph);
    case QED_GLYPH_COMMA:
        return previous == DIGIT && follows(glyph + 1, DIGIT);
    case QED_GLYPH_UNSPACED:
        return previous == QED_GLYPH_UNSPACED && !dictionary_breaks_at(dictionary, glyph->start);
    default:
        return false;
    }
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

    g_autoptr(GArray) glyphs = qed_find_glyphs(splitter->clusters, text);
    for (const qed_glyph *word = &g_array_index(glyphs, qed_glyph, 0); word->kind;) {
        const qed_glyph *end = word + 1;
        while (continues(splitter->dictionary, word, end))
            end++;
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
