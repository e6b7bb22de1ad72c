// XLM-R's sub-word pieces, numbered as its embedding table numbers them.
#pragma once

#include "host/base/error.h"

#include <stdint.h>

enum { QED_TOKEN_START = 0, QED_TOKEN_PAD = 1, QED_TOKEN_END = 2, QED_TOKEN_UNKNOWN = 3 };

// Safe to use from several threads at once.
typedef struct qed_tokenizer qed_tokenizer;

// `path` is a SentencePiece model.
qed_tokenizer *qed_tokenizer_open(const char *path, GError **error);
void qed_tokenizer_free(qed_tokenizer *tokenizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_tokenizer, qed_tokenizer_free)

// One more than the highest id that encoding can give.
size_t qed_tokenizer_size(const qed_tokenizer *tokenizer);

// Appends the int32_t ids of `length` bytes of valid UTF-8 to `ids`, without start and end tokens.
// "<unk>" is the unknown token; any other spelling of a special token, such as "</s>", stays text.
// Invisible text may give no id at all.
void qed_tokenizer_encode(const qed_tokenizer *tokenizer, const char *text, size_t length,
                          GArray *ids);
