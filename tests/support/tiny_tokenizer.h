// A stand-in for XLM-R's tokenizer, so that tests need no download.
#pragma once

enum { TINY_TOKENIZER_PIECES = 250 }; // qed_tokenizer_size() is one more

// Writes a SentencePiece unigram model with XLM-R's special pieces, the same bytes every time. It
// knows ASCII and the German letters; other scripts are unknown to it.
void write_tiny_tokenizer(const char *path);
