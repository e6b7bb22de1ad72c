// Words as the pieces that a language model met them as, in running text.
#pragma once

#include "host/text/tokenizer.h"

// Appends the word's int32_t ids. Chinese words, commas and the like have no blank before them, and
// so get the pieces that go on from another word.
void qed_spell(const qed_tokenizer *tokenizer, const char *word, GArray *ids);
