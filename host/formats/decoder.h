// Turns a stream of bytes into UTF-8, piece by piece.
#pragma once

#include "host/base/error.h"

enum { QED_BYTE_ORDER_MARK_BYTES = 4 }; // the longest

typedef struct qed_decoder qed_decoder;

// A NULL `encoding` means UTF-8. A byte-order mark in `start` overrides it, and decodes to U+FEFF.
qed_decoder *qed_decoder_new(const char *encoding, const char *start, size_t length,
                             GError **error);
void qed_decoder_free(qed_decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_decoder, qed_decoder_free)

const char *qed_decoder_encoding(const qed_decoder *decoder);

// Appends to `text`. Bytes that are invalid in the encoding become NUL, which no text holds.
void qed_decode(qed_decoder *decoder, const char *bytes, size_t length, bool last, GString *text);
