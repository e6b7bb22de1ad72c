// CEQE's tensors. A model stores them in their true sizes; on a device they are padded with zeros.
#pragma once

#include "host/features/tables.h"
#include "host/models/ceqe_design.h"
#include "host/models/tensors.h"

// The linear layers, each with a weight and a bias. The first nine are in the order that they run.
typedef enum {
    QED_TAPS,
    QED_FEED_1,
    QED_FEED_2,
    QED_GATES_1,
    QED_FEED_3,
    QED_FEED_4,
    QED_GATES_2,
    QED_FEED_5,
    QED_FEED_6,
    QED_RECURRENT, // [GRU][direction]
    QED_CEQE_LAYERS = QED_RECURRENT + 4
} qed_ceqe_layer;

// Layer l has the tensors 2l and 2l + 1, and these follow.
enum {
    QED_WORD_EMBEDDINGS = 2 * QED_CEQE_LAYERS,
    QED_POS_EMBEDDINGS,
    QED_NORMS, // of each GRU: the gain, then the bias
    QED_CEQE_TENSORS = QED_NORMS + 2
};

// `parts` runs of `size` values, which on a device lie `stride` apart, in `padded` values.
typedef struct {
    int parts, size, stride, padded;
} qed_axis;

typedef struct {
    char name[32];
    qed_axis rows, columns;
} qed_ceqe_tensor;

// Where things stand in the rows of the network's matrices.
typedef struct {
    qed_ceqe_design design;
    int word_rows, class_rows;
    int context_width; // the embeddings around an MT word, and around its source
    struct {
        int pos, features, width; // after the convolution's output, or the context
    } joined;
    struct {
        int hidden, hidden_width, embedding, width; // after the features
    } states;
    int units[2];
    qed_ceqe_tensor tensors[QED_CEQE_TENSORS]; // one that is left out has no values
} qed_ceqe_layout;

qed_ceqe_layout qed_ceqe_lay_out(const qed_ceqe_design *design, const qed_tables *tables);

static inline qed_shape qed_padded_shape(const qed_ceqe_tensor *tensor)
{
    return (qed_shape){(size_t)tensor->rows.padded, (size_t)tensor->columns.padded};
}

static inline size_t qed_padded_count(const qed_ceqe_tensor *tensor)
{
    return (size_t)tensor->rows.padded * tensor->columns.padded;
}

// Closes up the values in place, and returns their true shape.
qed_shape qed_ceqe_unpad(const qed_ceqe_tensor *tensor, float *values);

// Both return new padded values.
float *qed_ceqe_read(const qed_ceqe_layout *layout, int index, const qed_tensors *tensors,
                     GError **error);
float *qed_ceqe_draw(const qed_ceqe_layout *layout, int index, GRand *random);
void qed_ceqe_put(const qed_ceqe_layout *layout, int index, const float *padded_values,
                  qed_tensors *tensors);

qed_tables *qed_tables_read(const qed_tensors *tensors, GError **error);
void qed_tables_put(const qed_tables *tables, qed_tensors *tensors);
