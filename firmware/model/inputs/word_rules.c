#include "firmware/model/inputs/word_rules.h"

enum {
    LETTER = QED_GLYPH_LETTER,
    DIGIT = QED_GLYPH_DIGIT,
    HYPHEN = QED_GLYPH_HYPHEN,
    PERIOD = QED_GLYPH_PERIOD,
    ALPHANUMERIC = LETTER | DIGIT,
};

// Whether `glyph` is of one of the `kinds` and touches the glyph before it.
static bool follows(const qed_glyph *glyph, unsigned kinds)
{
    return !glyph->after_blank && (glyph->kind & kinds);
}

static bool spells(const qed_glyph *word, const qed_glyph *end, const char *letters)
{
    for (; word < end && *letters; word++, letters++)
        if (word->base != (uint8_t)*letters)
            return false;
    return word == end && !*letters;
}

// Those that a capital usually follows, in English and German.
static bool is_abbreviation(const qed_glyph *word, const qed_glyph *end)
{
    static const char *const known[] = {"Mr",  "Mrs",  "Ms",  "Dr",  "Prof", "St",  "Gen",
                                        "Col", "Capt", "Lt",  "Maj", "Sgt",  "Adm", "Rev",
                                        "Gov", "Sen",  "v",   "vs",  "Nr",   "bzw", "ca",
                                        "Chr", "II",   "III", "IV",  "VI",   "VII", NULL};
    for (const char *const *each = known; *each; each++)
        if (spells(word, end, *each))
            return true;
    return false;
}

// Whether a period at the end of `word` is part of it, rather than the end of a sentence.
static bool keeps_period(const qed_script *script, const qed_glyph *word, const qed_glyph *period)
{
    const ptrdiff_t length = period - word;
    const qed_glyph *last = period - 1;
    const qed_glyph *next = period + 1;
    const bool initial = length == 1 && script->has_case(script->context, word->base);
    const bool dotted = last->kind == LETTER && ((length > 2 && last[-1].kind == PERIOD) ||
                                                 (length > 3 && last[-2].kind == PERIOD));
    const bool ordinal = length <= 2 && word->kind == DIGIT && last->kind == DIGIT;
    const bool text_goes_on = next->kind != 0;
    return text_goes_on &&
           (initial || dotted || ordinal || script->is_lower(script->context, next->base) ||
            is_abbreviation(word, period));
}

static bool period_continues(const qed_script *script, const qed_glyph *word,
                             const qed_glyph *period)
{
    if (period[-1].kind == PERIOD)
        return true;
    if (!(period[-1].kind & ALPHANUMERIC) || follows(period + 1, PERIOD))
        return false;
    return follows(period + 1, ALPHANUMERIC) || keeps_period(script, word, period);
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

// Whether `glyph` belongs to the word that starts at `word` and has come up to it.
static bool continues(const qed_script *script, const qed_glyph *word, const qed_glyph *glyph)
{
    const unsigned previous = glyph[-1].kind;
    switch (glyph->after_blank ? 0 : glyph->kind) {
    case LETTER:
    case DIGIT:
        return alphanumeric_continues(word, glyph);
    case HYPHEN:
        return previous & (ALPHANUMERIC | HYPHEN) || (previous == PERIOD && word->kind != PERIOD);
    case PERIOD:
        return period_continues(script, word, glyph);
    case QED_GLYPH_COMMA:
        return previous == DIGIT && follows(glyph + 1, DIGIT);
    case QED_GLYPH_UNSPACED:
        return previous == QED_GLYPH_UNSPACED && !script->breaks_at(script->context, glyph->start);
    default:
        return false;
    }
}

const qed_glyph *qed_end_of_word(const qed_script *script, const qed_glyph *word)
{
    const qed_glyph *end = word + 1;
    while (continues(script, word, end))
        end++;
    return end;
}
