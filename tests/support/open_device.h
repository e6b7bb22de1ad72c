#pragma once

#include "device/device.h"

// The default device, as `qed` would open it with QED_HOME set to `cache_folder`.
qed_device *open_device(const char *cache_folder);

// Waits for the device, which must not have failed.
void read_floats(qed_device *device, qed_buffer *buffer, float *values, size_t count);
