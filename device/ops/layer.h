// One post-norm transformer layer: attention, then a feed-forward network, each with a residual
// connection and a layer norm.
#pragma once

#include "device/ops/attention.h"
#include "device/ops/rows.h"

// Its four linear layers, in the order they run.
typedef enum { QED_QKV, QED_ATTENDED, QED_UP, QED_DOWN, QED_LINEARS } qed_linear_role;

typedef struct {
    qed_linear linears[QED_LINEARS];
    qed_norm norms[2];
    int head_width;
} qed_layer;

void qed_layer_clear(qed_layer *layer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_layer, qed_layer_clear)

// Sees the input of a linear layer once it has been queued. In f32 it is a plain matrix.
typedef void qed_layer_watch(void *context, const qed_layer *layer, qed_linear_role role,
                             qed_buffer *input, int rows);

// Room for layers of one shape to work in.
typedef struct {
    qed_buffer *narrow, *wide; // operands of either width
    qed_buffer *qkv;
    qed_buffer *counters;
    uint32_t launches;
    bool stepwise;          // launch each step by itself, even for a few rows
    qed_layer_watch *watch; // may be NULL
    void *context;
} qed_layer_room;

// Only the shapes and the backend of `like` are used.
size_t qed_layer_room_size(const qed_layer *like, int capacity);
qed_layer_room qed_layer_room_new(const qed_layer *like, int capacity);
void qed_layer_room_clear(qed_layer_room *room);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_layer_room, qed_layer_room_clear)

// Where a layer expects its input as an operand. A NULL layer expects none.
qed_operand qed_layer_entrance(const qed_layer *layer, const qed_layer_room *room);

// Whether a layer of a few rows is one launch.
bool qed_can_fuse_layer(const qed_backend *backend);

// Runs on `hidden` in place, which must also stand at the layer's entrance. The result goes into
// `mix`, and to the entrance of `next`.
void qed_layer_run(const qed_layer *layer, const qed_layer *next, qed_layer_room *room,
                   const qed_sequences *sequences, qed_buffer *hidden, qed_mix mix);
