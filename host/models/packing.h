// Gets weights onto a device. They are packed once, and from then on mapped from qed's cache.
#pragma once

#include "device/ops/linear.h"
#include "host/models/weights.h"

// The shape of a layer, without its weights.
qed_linear qed_linear_for(const qed_config *config, qed_backend *backend, qed_linear_role role);

// Fills `linear->packed`.
bool qed_load_linear(const qed_weights *weights, int layer, qed_linear_role role,
                     qed_linear *linear, GError **error);

// Fails, with the sizes and a way out, if `needed` bytes are more than the device has.
bool qed_check_fit(const qed_device *device, uint64_t needed, const char *way_out, GError **error);
