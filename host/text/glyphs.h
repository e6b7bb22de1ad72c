// Text as a reader sees it: the visible grapheme clusters, each with the role it can play in a
// word.
#pragma once

#include "firmware/model/inputs/word_rules.h"

#include <glib.h>
#include <unicode/ubrk.h>

// Returns a new array of qed_glyph, followed by one that is all zero. `clusters` is a character
// iterator that is set to `text`.
GArray *qed_find_glyphs(UBreakIterator *clusters, const char *text);

bool qed_is_blank(uint32_t code);
// Of a glyph whose base it is.
qed_glyph_kind qed_glyph_kind_of(uint32_t code);
