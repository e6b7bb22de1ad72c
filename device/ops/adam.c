#include "device/ops/adam.h"

#include "device/internal.h"
#include "device/sources.h"

#include <math.h>

static const float BETA1 = 0.9F, BETA2 = 0.999F, EPSILON = 1e-8F;
enum { CPU_BLOCK = 4096 };

void qed_adam_step(qed_device *device, const qed_adam *adam, float rate, long step)
{
    const float first = 1 - powf(BETA1, (float)step), second = sqrtf(1 - powf(BETA2, (float)step));
    const int block = device->info->kind == QED_CPU ? CPU_BLOCK : 1;
    qed_launch(device, (qed_kernel){qed_source_adam, "adam", ""}, qed_divide_up(adam->count, block),
               1,
               ARGUMENTS(BUFFER(adam->values), BUFFER(adam->gradient), BUFFER(adam->moments),
                         INTEGER(adam->count), INTEGER(adam->penalised), REAL(adam->penalty),
                         REAL(BETA1), REAL(BETA2), REAL(rate * second / first),
                         REAL(EPSILON * second), INTEGER(block)));
}
