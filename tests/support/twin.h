// The same floats on the host and on a device. A reference works on the one and a kernel on the
// other, so that writing too much shows as well as writing wrongly.
#pragma once

#include "device/device.h"

typedef struct {
    qed_device *device;
    size_t count;
    float *host;
    qed_buffer *buffer;
} twin;

// Takes `values`.
twin *twin_of(qed_device *device, size_t count, float *values);
// Numbers of about one, which differ with the seed.
twin *random_twin(qed_device *device, size_t count, unsigned seed);
twin *zero_twin(qed_device *device, size_t count);
void twin_free(twin *old);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(twin, twin_free)

// The relative error of the device's floats.
double twin_error(const twin *of);
// Replaces the host's floats by the device's.
void twin_fetch(twin *of);
