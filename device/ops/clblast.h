#pragma once

#include "device/device.h"

// y[rows][n] = x[rows][k] * w[n][k]', in f32. The weights start `w_offset` floats into `w`.
void qed_clblast_multiply(qed_device *device, qed_buffer *x, qed_buffer *w, size_t w_offset,
                          qed_buffer *y, int rows, int n, int k);
