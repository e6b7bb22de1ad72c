// The encoder under training: a forward pass that keeps what the backward pass needs.
#pragma once

#include "host/training/tuned_linear.h"

typedef struct qed_tuned_encoder qed_tuned_encoder;

// With `recompute`, or if the device lacks the memory to do otherwise, only each layer's input is
// kept and the rest is made again. The results are the same.
qed_tuned_encoder *qed_tuned_encoder_new(const qed_workshop *workshop, const float *layer_mix,
                                         int capacity, bool recompute, GError **error);
void qed_tuned_encoder_free(qed_tuned_encoder *encoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_tuned_encoder, qed_tuned_encoder_free)

// Call whenever the parameters have changed.
void qed_tuned_encoder_refresh(const qed_tuned_encoder *encoder);

// From an uploaded batch to `mix`. The encoder uses the sites from `dropout.site` on.
void qed_tuned_encoder_forward(const qed_tuned_encoder *encoder, const qed_batch *batch,
                               qed_dropout dropout, qed_buffer *mix);
// Adds to the gradients. It follows a forward pass of the same batch and dropout.
void qed_tuned_encoder_backward(const qed_tuned_encoder *encoder, const qed_batch *batch,
                                qed_dropout dropout, qed_buffer *d_mix);

// Makes `out`, which holds the tensors that training began with, describe the encoder as it is now.
bool qed_tuned_encoder_export(const qed_tuned_encoder *encoder, qed_tensors *out, GError **error);
