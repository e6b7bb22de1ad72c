// The heads under training. They see the states standardised, since a few channels of XLM-R are a
// hundred times the rest; a saved model has that folded into its weights.
#pragma once

#include "device/ops/elements.h"
#include "host/models/heads.h"
#include "host/models/model.h"
#include "host/training/parameters.h"

typedef struct {
    const qed_tensors *start;  // heads to go on from, if it has any
    const float *standardiser; // gain[width], then shift[width]
    double means[QED_OUTPUTS]; // of the targets, which new heads begin by predicting
    float rate, penalty;
    GRand *random;
} qed_head_setup;

typedef struct qed_tuned_heads qed_tuned_heads;

qed_tuned_heads *qed_tuned_heads_new(qed_parameters *parameters, int width, int capacity,
                                     const qed_head_setup *setup, GError **error);
void qed_tuned_heads_free(qed_tuned_heads *heads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_tuned_heads, qed_tuned_heads_free)

// As qed_heads_run, but it changes `states`.
void qed_tuned_heads_forward(qed_tuned_heads *heads, qed_buffer *states, qed_batch *batch,
                             qed_dropout dropout);
// The batch's `tag_logits` and `hter` now hold their gradients. `d_states` may be NULL.
void qed_tuned_heads_backward(qed_tuned_heads *heads, qed_buffer *states, const qed_batch *batch,
                              qed_dropout dropout, qed_buffer *d_states);

bool qed_tuned_heads_export(const qed_tuned_heads *heads, qed_tensors *out, GError **error);
