// The Adam optimiser (Kingma and Ba, 2014), with their default betas and epsilon.
#pragma once

#include "device/device.h"

typedef struct {
    qed_buffer *values, *gradient;
    qed_buffer *moments; // 2 * count, zero at first
    int count;
    int penalised; // how many values, from the first, bear the L2 penalty
    float penalty;
} qed_adam;

// `step` counts from 1.
void qed_adam_step(qed_device *device, const qed_adam *adam, float rate, long step);
