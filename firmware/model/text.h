// Reads text with the characters that an image describes. Any other is taken for a letter without
// case, or for a symbol if it lies beyond U+FFFF.
#pragma once

#include "firmware/model/image.h"
#include "firmware/model/inputs/word_rules.h"

// Valid UTF-8 without NUL.
bool qed_chip_is_text(qed_chip_text text);

qed_alphabet qed_chip_alphabet(const qed_image_parts *parts);

// Counts of characters.
typedef struct {
    int all, letters, undescribed;
} qed_census;

qed_census qed_chip_take_census(const qed_image_parts *parts, const qed_chip_text *words,
                                int count);

// Both return how many words there are, or more than QED_CHIP_MAX_WORDS if they are too many.
// `room` has one more than the text has bytes.
int qed_chip_split_raw(const qed_image_parts *parts, qed_chip_text text, qed_glyph *room,
                       qed_chip_word *words);
int qed_chip_split_at_blanks(qed_chip_text text, qed_chip_word *words);
