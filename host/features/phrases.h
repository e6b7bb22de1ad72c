// Analyses pairs, and stores the counts of their phrases.
#pragma once

#include "firmware/model/inputs/phrases.h"
#include "host/features/tables.h"
#include "host/formats/annotations.h"

qed_analysis qed_analyse(const qed_aligner *aligner, const qed_sentence *src,
                         const qed_sentence *target);
void qed_analysis_clear(qed_analysis *analysis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_analysis, qed_analysis_clear)

// Between a count and its code in a qed_seen.
uint8_t qed_count_code(uint32_t count);
uint32_t qed_count_of_code(uint8_t code);

// The counts in a model's tables.
qed_memory qed_stored_memory(const qed_tables *tables);
void qed_store_seen(qed_key_table table, uint64_t key, qed_seen seen);
