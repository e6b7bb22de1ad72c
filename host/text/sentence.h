// A list of words that never changes. It is one allocation, which g_free() releases.
#pragma once

#include "host/text/words.h"

typedef struct {
    unsigned count;
    const char *words[];
} qed_sentence;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_sentence, g_free)

qed_sentence *qed_sentence_new(const char *const *words, unsigned count);
// `words` is an array of qed_word.
qed_sentence *qed_sentence_of(const char *text, const GArray *words);
qed_sentence *qed_sentence_split(qed_splitter *splitter, const char *text);

// With accents joined to their letters, where Unicode has one character for both. Text that has
// none apart gives NULL.
char *qed_compose(const char *text);
qed_sentence *qed_sentence_compose(const qed_sentence *sentence);

// With each character replaced by what `map` makes of it, or left out if that is 0.
qed_sentence *qed_sentence_map(const qed_sentence *sentence, gunichar (*map)(gunichar));

// With `count` `words` in the place of those from `start` up to `end`.
qed_sentence *qed_sentence_splice(const qed_sentence *sentence, unsigned start, unsigned end,
                                  const char *const *words, unsigned count);

// Into how many equal pieces two sentences must both be cut for none to exceed `longest` words.
unsigned qed_count_pieces(const qed_sentence *first, const qed_sentence *second, unsigned longest);
// One of them. `start` receives the index of its first word.
qed_sentence *qed_sentence_piece(const qed_sentence *sentence, unsigned index, unsigned pieces,
                                 unsigned *start);
