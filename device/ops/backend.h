// A way to run matrix products on a device: a precision, and whose kernels.
#pragma once

#include "device/device.h"

typedef enum { QED_F32, QED_BF16, QED_INT8, QED_PRECISIONS } qed_precision;
typedef enum { QED_GEMM_AUTO, QED_GEMM_CLBLAST, QED_GEMM_OWN, QED_GEMMS } qed_gemm;

extern const char *const qed_precision_names[QED_PRECISIONS];
extern const char *const qed_gemm_names[QED_GEMMS];

// How fast `precision` is on a device beside f32, as a rank: above 0 it is worth using.
int qed_precision_gain(const qed_device_info *info, qed_gemm gemm, qed_precision precision);
// Of f32 and those that are `allowed`.
qed_precision qed_fastest_precision(const qed_device_info *info, qed_gemm gemm,
                                    const bool allowed[QED_PRECISIONS]);

typedef struct {
    qed_device *device;
    qed_precision precision;
    bool clblast;
    qed_isa isa;
    int per_lane;        // values in 32 bits of an operand
    char *defines;       // that build the kernels for all this
    qed_buffer *product; // where CLBlast leaves its result
    size_t product_size;
} qed_backend;

// The sizes that kernels are compiled for. A model without attention heads is recurrent.
typedef struct {
    int width, head_width, inner_width;
} qed_model_shape;

// Takes the fastest path that passes a check against the reference on this device.
qed_backend *qed_backend_choose(qed_device *device, qed_precision precision, qed_gemm gemm,
                                qed_model_shape shape, GError **error);

// The same for a precision that is wanted only for its speed: if no path of it that is faster than
// f32 passes, the backend is f32.
qed_backend *qed_backend_prefer(qed_device *device, qed_precision precision, qed_gemm gemm,
                                qed_model_shape shape, GError **error);

const char *qed_backend_name(const qed_backend *backend);

// The same precision on our own kernels, which a GRU's steps need.
qed_backend *qed_backend_own(const qed_backend *backend);

// One path, unchecked.
qed_backend *qed_backend_new(qed_device *device, qed_precision precision, bool clblast,
                             qed_isa isa);
void qed_backend_free(qed_backend *backend);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_backend, qed_backend_free)
