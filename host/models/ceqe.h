// CEQE on a device, from a batch's windows to the states that the heads read. Scoring and training
// share this forward pass.
#pragma once

#include "device/ops/conv.h"
#include "device/ops/elements.h"
#include "device/ops/gru.h"
#include "device/ops/rows.h"
#include "host/models/ceqe_routes.h"

typedef struct {
    qed_gru gru;
    qed_norm norm;
    qed_buffer *states, *normalised;
} qed_recurrence;

typedef struct {
    qed_ceqe_layout layout;
    qed_device *device;
    qed_backend *backend, *own_backend;
    qed_routes routes;

    // Whoever makes the network fills these in: the layers' `packed`, and the other tensors.
    qed_linear layers[QED_CEQE_LAYERS];
    qed_buffer *tensors[QED_CEQE_TENSORS];

    // The last batch, as the backward pass needs it.
    qed_spans spans;
    int rows; // of its MT
    qed_buffer *embedded, *joined;
    qed_buffer *inputs[QED_RECURRENT], *outputs[QED_RECURRENT];
    qed_recurrence recurrences[2];

    qed_buffer *operand;
    GPtrArray *buffers; // released with it
} qed_ceqe;

#define QED_CEQE_SHAPE ((qed_model_shape){.width = QED_WIDTH_STEP})

typedef enum { QED_CEQE_SCORES, QED_CEQE_TRAINS } qed_ceqe_use;

// `capacity` is the most rows of a batch. It takes `backend`.
qed_ceqe *qed_ceqe_new(const qed_ceqe_layout *layout, qed_backend *backend, int capacity,
                       qed_ceqe_use use);
void qed_ceqe_free(qed_ceqe *ceqe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_ceqe, qed_ceqe_free)

// At most what a network that scores takes of its device: for its weights in f32, and for batches.
size_t qed_ceqe_weights_size(const qed_ceqe_layout *layout);
size_t qed_ceqe_room_size(const qed_ceqe_layout *layout, int capacity);

// Takes the weights from a model's tensors.
bool qed_ceqe_load(qed_ceqe *ceqe, const qed_tensors *tensors, GError **error);

// Plans the routes and uploads the batch.
void qed_ceqe_prepare(qed_ceqe *ceqe, qed_batch *batch, const GPtrArray *windows);

// Seeds for the batch's rows, and for the MT's. Each place takes the next site from `site` on.
typedef struct {
    qed_buffer *seeds, *mt_seeds;
    int site;
    float rate;
} qed_ceqe_dropout;

typedef enum { QED_AT_EMBEDDED, QED_AT_JOINED, QED_AT_NORMALISED /* of each GRU */ } qed_ceqe_place;

// Drops from that place's values, or from their gradient.
void qed_ceqe_drop(const qed_ceqe *ceqe, const qed_batch *batch, qed_ceqe_dropout dropout,
                   int place, qed_buffer *x);

// Leaves the states in `batch->hidden`.
void qed_ceqe_forward(qed_ceqe *ceqe, const qed_batch *batch, qed_ceqe_dropout dropout);

static inline qed_conv qed_ceqe_conv(const qed_ceqe *ceqe)
{
    return (qed_conv){ceqe->device, ceqe->layout.design.filters, ceqe->layout.joined.width};
}
