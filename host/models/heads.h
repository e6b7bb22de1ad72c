// The heads of Lee (2020), section 2. A linear layer gives each token a logit for being in a BAD MT
// word, following a BAD gap, and being in a BAD source word. Two layers with a tanh between them
// give the pooled states an HTER.
#pragma once

#include "device/ops/dense.h"
#include "host/models/batch.h"

#include <math.h>

typedef enum { QED_HEAD_TAGS, QED_HEAD_HIDDEN, QED_HEAD_HTER, QED_HEAD_LAYERS } qed_head_layer;

typedef struct {
    qed_dense layers[QED_HEAD_LAYERS];
    qed_buffer *pooled;
    qed_buffer *outputs[QED_HEAD_LAYERS];
} qed_heads;

// All parameters are zero at first.
qed_heads *qed_heads_new(qed_device *device, int width, int capacity);
void qed_heads_free(qed_heads *heads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_heads, qed_heads_free)

// Between a model's tensors and one layer's parameters, laid out as qed_dense has them.
bool qed_head_read(const qed_heads *heads, qed_head_layer layer, const qed_tensors *tensors,
                   float *parameters, GError **error);
void qed_head_put(const qed_heads *heads, qed_head_layer layer, const float *parameters,
                  qed_tensors *tensors);

const char *qed_head_tensor_name(qed_head_layer layer, bool is_bias);
bool qed_has_heads(const qed_tensors *tensors);
bool qed_heads_load(qed_heads *heads, const qed_tensors *tensors, GError **error);

// Queues the work from states[rows][width] to the batch's `tag_logits` and `hter`.
void qed_heads_run(qed_heads *heads, qed_buffer *states, qed_batch *batch);

static inline float qed_probability(float logit)
{
    return 1 / (1 + expf(-logit));
}
