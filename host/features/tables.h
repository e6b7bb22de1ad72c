// What CEQE knows of its languages besides its weights. A study of the training text makes it.
#pragma once

#include "host/align/aligner.h"
#include "host/base/key_table.h"
#include "host/features/forms.h"

// As they are stored. docs/models.md has their layout.
typedef enum {
    QED_WORD_TABLE,  // from a word or an ending to its row, and from a POS tag to its class
    QED_CLASS_TABLE, // a uint16_t for each row: its class, and QED_STOP_WORD
    QED_DICTIONARY,
    QED_NGRAM_TABLE,
    QED_SRC_LANGUAGES,
    QED_MT_LANGUAGES,
    QED_TABLES
} qed_table;

extern const char *const qed_table_names[QED_TABLES];

enum { QED_UNKNOWN_ROW, QED_END_ROW, QED_FIRST_WORD_ROW, QED_MOST_ROWS = 1 << 16 };
// The classes that qed learns come first, and then those that stand for given POS tags.
enum { QED_LEARNED_CLASSES = 128, QED_MOST_CLASSES = 1024, QED_STOP_WORD = 1 << 15 };

typedef struct {
    GBytes *stored[QED_TABLES];
    qed_key_table words, ngrams;
    qed_aligner *aligner;
    int rows, classes;
} qed_tables;

// Takes references to the bytes, and checks them.
qed_tables *qed_tables_new(GBytes *const stored[QED_TABLES], GError **error);
void qed_tables_free(qed_tables *tables);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_tables, qed_tables_free)

typedef struct {
    uint16_t row, class;
    bool is_known, is_stop_word;
} qed_entry;

// A word that is not known has the row of its ending. `tag` is its given POS, or NULL.
qed_entry qed_find_entry(const qed_tables *tables, const qed_form *form, const char *tag);

uint64_t qed_tag_key(const char *tag);
