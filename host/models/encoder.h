// A range of an encoder's layers on a device, ready to run.
#pragma once

#include "host/models/batch.h"
#include "host/models/weights.h"

typedef struct {
    int first, end;
} qed_layer_range;

typedef struct qed_encoder qed_encoder;

// `capacity` is the most tokens in a batch. `layer_mix` weighs the output of the embeddings and of
// each layer.
qed_encoder *qed_encoder_new(const qed_weights *weights, qed_backend *backend,
                             qed_layer_range range, const float *layer_mix, int capacity,
                             GError **error);
void qed_encoder_free(qed_encoder *encoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_encoder, qed_encoder_free)

static inline qed_model_shape qed_encoder_shape(const qed_config *config)
{
    return (qed_model_shape){config->width, config->width / config->heads, config->inner_width};
}

// Runs the range on `batch->hidden` in place, and adds to `mix`, which layer 0 starts afresh. These
// two matrices of f32 are all the state that passes from one range to the next.
void qed_encoder_run(qed_encoder *encoder, const qed_batch *batch, qed_buffer *mix);

// From now on `watch` sees the input of each linear layer. In f32 it is a plain matrix.
typedef void qed_encoder_watch(void *context, int layer, qed_linear_role role, qed_buffer *input,
                               int rows);
void qed_encoder_set_watch(qed_encoder *encoder, qed_encoder_watch *watch, void *context);
