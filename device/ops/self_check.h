#pragma once

#include "device/ops/backend.h"

// Holds the very programs that a model of this shape will run to the plain C reference. A pass is
// remembered for the device, its driver and these kernels.
bool qed_self_check(qed_backend *backend, qed_model_shape shape, GError **error);
