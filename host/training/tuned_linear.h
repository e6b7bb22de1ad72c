// A linear layer under training: through a low-rank adapter, or all of its weights.
#pragma once

#include "device/ops/linear.h"
#include "device/ops/low_rank.h"
#include "host/models/weights.h"
#include "host/training/parameters.h"
#include "host/training/recipe.h"

// What the layers of one network share.
typedef struct {
    const qed_weights *weights; // to start from
    const qed_recipe *recipe;
    qed_backend *backend;
    qed_parameters *parameters;
    GRand *random;
    int rank; // 0 when all weights are trained
    qed_buffer *operand, *d_reduced, *packed_inputs;
} qed_workshop;

// Makes the scratch buffers for `capacity` rows of layers that train all their weights.
void qed_workshop_prepare_full(qed_workshop *workshop, int widest, int capacity);
// For the encoder's layers: sets `rank` too, and makes the scratch buffers for `capacity` rows.
void qed_workshop_prepare(qed_workshop *workshop, int capacity);

typedef struct {
    const qed_workshop *workshop;
    qed_linear forward, backward;
    qed_parameter *trained[2]; // the adapter's two factors, or else weights and bias
    qed_factor a, b;
} qed_tuned_linear;

bool qed_tuned_linear_init(qed_tuned_linear *linear, const qed_workshop *workshop, int layer,
                           qed_linear_role role, GError **error);
// A layer whose weights are these parameters. `bias` may be NULL.
qed_tuned_linear qed_tuned_linear_of(const qed_workshop *workshop, qed_backend *backend,
                                     qed_parameter *weight, qed_parameter *bias);
// Call whenever the parameters have changed.
void qed_tuned_linear_refresh(const qed_tuned_linear *linear);

// A layer's input, and room for what the adapter makes of it: [rows][rank].
typedef struct {
    qed_buffer *x, *reduced;
    int rows;
} qed_linear_input;

void qed_tuned_linear_forward(const qed_tuned_linear *linear, qed_linear_input input,
                              qed_destination how, qed_buffer *y);
// Adds to the parameters' gradients. `dx` may be NULL.
void qed_tuned_linear_backward(const qed_tuned_linear *linear, qed_linear_input input,
                               qed_buffer *dy, qed_destination how, qed_buffer *dx);

bool qed_tuned_linear_export(const qed_tuned_linear *linear, qed_tensors *out, GError **error);
