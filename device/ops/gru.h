// The recurrent part of a bidirectional GRU: all steps of all sequences in one launch.
//
// A linear layer makes its input, the gates' terms [direction][reset, update, candidate][stride].
// Its states are [direction][stride]. The stride is the units, padded to a multiple of 16, and rows
// are padded to a multiple of QED_WIDTH_STEP. Padding holds zeros.
#pragma once

#include "device/ops/linear.h"
#include "device/ops/spans.h"

enum { QED_DIRECTIONS = 2, QED_GATES = 3, QED_GRU_MAX_UNITS = 512 };

static inline int qed_gru_stride(int units)
{
    return qed_round_up(units, 16);
}

// Of a row of `parts` runs of the units.
static inline int qed_gru_width(int units, int parts)
{
    return qed_round_up(parts * qed_gru_stride(units), QED_WIDTH_STEP);
}

typedef struct {
    // From the state to the gates' terms, and its transpose. Their backend is not CLBlast.
    const qed_linear *forward, *backward;
    // For training: the input of `forward` at each row, and room for the gradient of its output.
    qed_buffer *previous, *d_terms;
} qed_gru_direction;

typedef struct {
    int units;
    qed_gru_direction directions[QED_DIRECTIONS];
    qed_buffer *operands, *products; // each of qed_gru_room()
} qed_gru;

size_t qed_gru_room(int units, int sequences);

// In training it overwrites `gates` with what the backward pass needs.
void qed_gru_forward(const qed_gru *gru, qed_spans spans, qed_buffer *gates, qed_buffer *states);
// Turns `gates` into their gradient, and fills each direction's `d_terms`.
void qed_gru_backward(const qed_gru *gru, qed_spans spans, qed_buffer *gates, qed_buffer *d_states);
