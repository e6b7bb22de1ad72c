// Finds the words of a text in any script.
#pragma once

#include "host/base/error.h"

#include <stdint.h>

// Half-open ranges of the text as it was given.
typedef struct {
    uint32_t byte_start, byte_end;
    uint32_t start, end; // in code points
} qed_word;

// One thread at a time may use a splitter.
typedef struct qed_splitter qed_splitter;

// A `pretokenized` splitter takes the words between ASCII blanks as they stand. Any other puts each
// visible character in exactly one word, so a text without any has no words.
qed_splitter *qed_splitter_new(bool pretokenized, GError **error);
void qed_splitter_free(qed_splitter *splitter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_splitter, qed_splitter_free)

// Returns a new array of qed_word, in order. `text` is valid UTF-8.
GArray *qed_split_words(qed_splitter *splitter, const char *text);
