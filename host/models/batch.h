// Windows laid end to end with no padding: the input of a model and its output, on the host and on
// the device.
#pragma once

#include "device/ops/attention.h"
#include "host/models/pretrained.h"
#include "host/models/windows.h"

typedef enum { QED_POOL_MEAN, QED_POOL_FIRST, QED_POOLINGS } qed_pooling;

typedef struct {
    qed_device *device;
    int capacity, width;
    qed_pooling pooling;

    int rows, count; // of tokens and of windows
    GArray *starts;  // of int32_t: each window's first row
    GArray *blocks;  // of qed_query_block
    GArray *pooled;  // of int32_t[2]: the rows that stand for each window

    float *inputs;     // [capacity][width]
    float *tag_logits; // [capacity][QED_TAG_KINDS]
    float *hter;       // [most windows]

    qed_buffer *hidden; // the inputs, once uploaded
    qed_buffer *pooled_rows;
    qed_sequences sequences;
} qed_batch;

// The shortest window has two special tokens and a word on each side.
static inline int qed_most_windows(int capacity)
{
    return capacity / 4;
}

// `capacity` is in tokens.
qed_batch *qed_batch_new(qed_device *device, int capacity, int width, qed_pooling pooling);
void qed_batch_free(qed_batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_batch, qed_batch_free)

void qed_batch_reset(qed_batch *batch);
bool qed_batch_has_room(const qed_batch *batch, const qed_window *window);
// Returns the window's rows of `inputs`, for the caller to fill.
float *qed_batch_reserve(qed_batch *batch, const qed_window *window);
// Fills the rows of the `index`th window with its embeddings.
bool qed_batch_embed(qed_batch *batch, int index, const qed_pretrained *pretrained,
                     const qed_window *window, GError **error);
// Both steps.
bool qed_batch_add(qed_batch *batch, const qed_pretrained *pretrained, const qed_window *window,
                   GError **error);

// Queues the copy to the device. The batch must then stay as it is until a wait.
void qed_batch_upload(qed_batch *batch);

// Where the `index`th window's part of `tag_logits` begins.
size_t qed_batch_logits_at(const qed_batch *batch, int index);
