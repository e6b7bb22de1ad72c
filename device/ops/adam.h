// The Adam optimiser (Kingma and Ba, 2014), with their default betas and epsilon.
#pragma once

#include "device/device.h"

// A tensor being trained. Its buffers are padded to QED_ADAM_STEP values.
enum { QED_ADAM_STEP = 16 };
typedef struct {
    qed_buffer *values, *gradient;
    qed_buffer *moments; // twice as many, zero at first
    int count;
    int penalised; // how many values, from the first, bear the L2 penalty
    float penalty;
    bool sparse; // a step leaves alone what has no gradient, as most rows of an embedding table
} qed_adam;

// Writes floats that add up to the gradient's squared norm, from `partials[offset]` on, and returns
// how many: at most QED_ADAM_PARTIALS.
enum { QED_ADAM_PARTIALS = 256 };
int qed_adam_measure(qed_device *device, const qed_adam *adam, qed_buffer *partials, int offset);

// Steps by `gradient_scale` times the gradient, and clears that. `step` counts from 1.
void qed_adam_step(qed_device *device, const qed_adam *adam, float gradient_scale, float rate,
                   long step);
