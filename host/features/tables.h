// What CEQE knows of its languages besides its weights. A study of the training text makes it.
#pragma once

#include "firmware/model/inputs/entries.h"
#include "host/align/aligner.h"
#include "host/base/key_table.h"
#include "host/text/forms.h"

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

qed_entries qed_entries_of(const qed_tables *tables);
// 0 for a POS tag that the model has not seen.
uint16_t qed_class_of_tag(const qed_tables *tables, const char *tag);

uint64_t qed_tag_key(const char *tag);
