// Where words end in raw text: as the Moses tokenizer split the training data, without knowing the
// language. The rules work on glyphs, the visible grapheme clusters.
#pragma once

#include "firmware/model/inputs/basics.h"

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
    uint32_t base;       // the first visible character
    uint8_t kind;        // a qed_glyph_kind
    bool after_blank;
} qed_glyph;

// What the rules have to ask now and then.
typedef struct {
    bool (*has_case)(const void *context, uint32_t character);
    bool (*is_lower)(const void *context, uint32_t character);
    // Between two unspaced letters. Offsets come in rising order.
    bool (*breaks_at)(const void *context, uint32_t offset);
    const void *context;
} qed_script;

// Returns the glyph after the word that begins at `word`. One that is all zero ends the text.
const qed_glyph *qed_end_of_word(const qed_script *script, const qed_glyph *word);
