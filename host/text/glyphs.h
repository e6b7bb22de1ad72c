// Text as a reader sees it: the visible grapheme clusters, each with the role it can play in a
// word.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <unicode/ubrk.h>

// Bits, so that a rule can ask for several kinds at once.
typedef enum {
    QED_GLYPH_LETTER = 1 << 0,
    QED_GLYPH_DIGIT = 1 << 1,
    QED_GLYPH_UNSPACED = 1 << 2, // a letter of a script that has no blanks between its words
    QED_GLYPH_HYPHEN = 1 << 3,
    QED_GLYPH_PERIOD = 1 << 4,
    QED_GLYPH_COMMA = 1 << 5,
    QED_GLYPH_APOSTROPHE = 1 << 6,
    QED_GLYPH_SYMBOL = 1 << 7,
} qed_glyph_kind;

typedef struct {
    uint32_t start, end; // in bytes
    gunichar base;       // the first visible character
    uint8_t kind;        // a qed_glyph_kind
    bool after_blank;
} qed_glyph;

// Returns a new array of qed_glyph, followed by one that is all zero. `clusters` is a character
// iterator that is set to `text`.
GArray *qed_find_glyphs(UBreakIterator *clusters, const char *text);
