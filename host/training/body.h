// The part of a network under training that lies below the heads: all that differs by architecture.
#pragma once

#include "device/ops/elements.h"
#include "host/training/network.h"

// One batch's way through a body. The batch has reserved the items' rows, in their order.
typedef struct {
    qed_batch *batch;
    qed_item *const *items;
    bool is_dev;
    const uint32_t *seeds; // of each row: what `dropout` has on the device
    qed_dropout dropout;
} qed_pass;

typedef struct qed_body qed_body;

typedef struct {
    // Uploads the batch, and returns the states for the heads, which may change them.
    qed_buffer *(*forward)(qed_body *body, const qed_pass *pass, GError **error);
    // Adds to the gradients, from that in `d_states`.
    void (*backward)(qed_body *body, const qed_pass *pass);
    // Call whenever the parameters have changed.
    void (*refresh)(qed_body *body);
    // Makes `out`, which holds the tensors that training began with, describe the body as it is.
    bool (*export)(const qed_body *body, qed_tensors *out, GError **error);
    void (*free)(qed_body *body);
} qed_body_methods;

// Each architecture's body begins with this.
struct qed_body {
    const qed_body_methods *methods;
    int capacity, width;  // of the states
    qed_buffer *d_states; // NULL if the body is frozen
    float *standardiser;  // of the states: gain[width], then shift[width]
    bool drops_states;    // whether dropout applies to them
};

typedef struct {
    const qed_network_setup *setup;
    qed_tensors *start; // the body may add to them
    qed_parameters *parameters;
    GRand *random;
} qed_body_parts;

enum { QED_CEQE_TRAINING_ROWS = 4096 }; // in one batch

qed_body *qed_bering_body_new(qed_body_parts parts, GError **error);
qed_body *qed_ceqe_body_new(qed_body_parts parts, GError **error);
