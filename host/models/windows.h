// From a pair's words to the sequences that an encoder reads, and back to the words.
#pragma once

#include "host/features/study.h"
#include "host/formats/segment.h"
#include "host/text/tokenizer.h"

// Where the two sides and the special tokens go, such as "<s> SRC </s> </s> MT </s>".
typedef struct {
    int32_t parts[16];
    int count;
} qed_template;

#define QED_DEFAULT_TEMPLATE "<s> SRC </s> </s> MT </s>"

bool qed_template_parse(const char *text, qed_template *parsed, GError **error);

// The verdict on a word is read from the mean of its pieces, and that on a gap from the token
// after it.
typedef struct {
    uint32_t kind, index;  // a qed_tag_kind, and which word or gap
    uint32_t first, count; // tokens of the window
} qed_readout;

typedef struct {
    GArray *ids;         // of int32_t
    GArray *readouts;    // of qed_readout
    GByteArray *details; // whatever else the architecture reads
    bool foreign;        // the text is in a language that the model has never seen
} qed_window;

qed_window *qed_window_new(void);
void qed_window_free(qed_window *window);

typedef struct {
    const char *text;
    const GArray *words; // of qed_word
} qed_side;

typedef struct {
    qed_side src, mt;
    const qed_annotations *annotations; // may be NULL
} qed_pair;

typedef struct {
    const qed_tokenizer *tokenizer; // or else, for CEQE:
    const qed_tables *tables;
    const qed_study *study; // that made the tables, for the text that it read
    qed_template template;
    int max_length;
} qed_windowing;

// A side that is in pieces already.
typedef struct {
    GArray *ids;      // of int32_t; each word has at least one
    uint32_t *starts; // of each word in `ids`, and then their end
    uint32_t words;
} qed_pieces;

// Has room for `words`, and holds none yet.
qed_pieces qed_pieces_new(uint32_t words);
// Makes a word of the ids that were appended since the last, or of the unknown token if none was.
void qed_pieces_end_word(qed_pieces *pieces);
void qed_pieces_clear(qed_pieces *pieces);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_pieces, qed_pieces_clear)

// Returns one qed_window for a pair that fits, and else several that overlap. Every word and gap
// has its readout in exactly one, away from that window's cut edges.
GPtrArray *qed_cut_windows(const qed_windowing *windowing, qed_pieces src, qed_pieces mt);
// The same, with the pieces that the windowing's tokenizer finds.
GPtrArray *qed_piece_windows(const qed_windowing *windowing, qed_pair pair);

// `logits` holds QED_TAG_KINDS numbers for each token of the readout's window.
float qed_readout_logit(const qed_readout *readout, const float *logits);
