// Which of the two slots holds the model in use, and the update of the other.
//
// The slot in use is never written, and the other counts only once its seal is whole. So wherever
// the power fails, the old model or the new one is there.
#pragma once

#include "firmware/core/board.h"

typedef struct {
    const qed_slot *active; // NULL if neither works
    qed_chip_model model;
    qed_seal coming; // its generation is 0 unless an update is under way
    uint32_t received;
    uint32_t updates, rollbacks;
} qed_slot_pair;

// For a self-test.
typedef struct {
    qed_chip_work *work;
    qed_chip_result *result;
} qed_scratch;

// Takes the newest slot that is sealed by the owner and passes its self-test.
void qed_slots_start(qed_slot_pair *slots, qed_scratch scratch);

// Of the model in use, or 0.
uint32_t qed_slots_generation(const qed_slot_pair *slots);

// These return NULL, or the reason for a refusal. Each may be repeated.
const char *qed_slots_begin(qed_slot_pair *slots, const qed_UpdateBegin *begin);
const char *qed_slots_add(qed_slot_pair *slots, const qed_UpdatePiece *piece);
const char *qed_slots_end(qed_slot_pair *slots, const qed_UpdateEnd *end, qed_scratch scratch);
