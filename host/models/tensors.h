// Named tensors, from safetensors files or from memory. Files are read as needed, never whole.
#pragma once

#include "host/base/error.h"

#include <stdio.h>

// Tensors are matrices here; a vector has one row.
typedef struct {
    size_t rows, columns;
} qed_shape;

typedef enum {
    QED_STORE_F32,
    QED_STORE_F16,
    QED_STORE_BF16,
    QED_STORE_BYTES,
    QED_STORE_OTHER
} qed_storage;

typedef struct qed_tensors qed_tensors;

qed_tensors *qed_tensors_new(void);
// A set of its own with the tensors of `lender`, which must outlive it.
qed_tensors *qed_tensors_borrow(const qed_tensors *lender);
void qed_tensors_free(qed_tensors *tensors);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_tensors, qed_tensors_free)

bool qed_tensors_add_file(qed_tensors *tensors, const char *path, GError **error);
// Takes a copy, rounded as it will be stored.
void qed_tensors_put(qed_tensors *tensors, const char *name, qed_shape shape, const float *values,
                     qed_storage storage);

void qed_tensors_put_bytes(qed_tensors *tensors, const char *name, qed_shape shape,
                           const void *bytes);

void qed_tensors_remove(qed_tensors *tensors, const char *name);

// {0, 0} if there is no such tensor.
qed_shape qed_tensors_shape(const qed_tensors *tensors, const char *name);

// Fails unless the tensor has this shape.
bool qed_tensors_read(const qed_tensors *tensors, const char *name, qed_shape shape, float *values,
                      GError **error);
bool qed_tensors_read_row(const qed_tensors *tensors, const char *name, qed_shape shape, size_t row,
                          float *values, GError **error);

GBytes *qed_tensors_read_bytes(const qed_tensors *tensors, const char *name, qed_shape shape,
                               GError **error);

// Writes a safetensors file; the same tensors give the same bytes. Errors show on `stream`.
bool qed_tensors_write(const qed_tensors *tensors, FILE *stream, GError **error);
