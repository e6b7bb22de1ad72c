#include "device/ops/gru.h"

#include "device/internal.h"
#include "device/sources.h"
#include "opencl/layout.h"

G_STATIC_ASSERT(QED_GRU_MAX_UNITS == GRU_MAX_UNITS);

size_t qed_gru_room(int units, int sequences)
{
    return sizeof(float) * QED_DIRECTIONS * qed_round_up(sequences, TILE_ROWS) *
           qed_gru_width(units, QED_GATES);
}

static void run(const qed_gru *gru, bool backward, qed_spans spans, qed_buffer *gates,
                qed_buffer *states)
{
    const qed_gru_direction *ahead = &gru->directions[0], *back = &gru->directions[1];
    const qed_linear *first = backward ? ahead->backward : ahead->forward;
    const qed_linear *second = backward ? back->backward : back->forward;
    const qed_backend *backend = first->backend;
    qed_launch(
        backend->device,
        (qed_kernel){qed_source_gru, backward ? "gru_backward" : "gru_forward", backend->defines},
        qed_divide_up(spans.count, TILE_ROWS), QED_DIRECTIONS,
        ARGUMENTS(BUFFER(gates), BUFFER(states), BUFFER(spans.list), INTEGER(spans.count),
                  INTEGER(gru->units),
                  INTEGER(qed_gru_width(gru->units, QED_DIRECTIONS * QED_GATES) / 16),
                  INTEGER(qed_gru_width(gru->units, QED_DIRECTIONS) / 16), INTEGER(first->outputs),
                  INTEGER(first->inputs), BUFFER(gru->operands), BUFFER(gru->products),
                  BUFFER(first->packed), BUFFER(ahead->d_terms), BUFFER(ahead->previous),
                  BUFFER(second->packed), BUFFER(back->d_terms), BUFFER(back->previous)));
}

void qed_gru_forward(const qed_gru *gru, qed_spans spans, qed_buffer *gates, qed_buffer *states)
{
    run(gru, false, spans, gates, states);
}

void qed_gru_backward(const qed_gru *gru, qed_spans spans, qed_buffer *gates, qed_buffer *d_states)
{
    run(gru, true, spans, gates, d_states);
}
