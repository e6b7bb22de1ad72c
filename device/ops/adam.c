#include "device/ops/adam.h"

#include "device/internal.h"
#include "device/sources.h"

#include <math.h>

static const float BETA1 = 0.9F, BETA2 = 0.999F, EPSILON = 1e-8F;
enum { CPU_BLOCK = 256 };

int qed_adam_measure(qed_device *device, const qed_adam *adam, qed_buffer *partials, int offset)
{
    const int vectors = qed_divide_up(adam->count, QED_ADAM_STEP);
    const int block = MAX(CPU_BLOCK, qed_divide_up(vectors, QED_ADAM_PARTIALS));
    const int items = qed_divide_up(vectors, block);
    qed_launch(device, (qed_kernel){qed_source_adam, "sum_squares", ""}, items, 1,
               ARGUMENTS(BUFFER(adam->gradient), INTEGER(vectors), INTEGER(block), BUFFER(partials),
                         INTEGER(offset)));
    return items;
}

void qed_adam_step(qed_device *device, const qed_adam *adam, float gradient_scale, float rate,
                   long step)
{
    const float first = 1 - powf(BETA1, (float)step), second = sqrtf(1 - powf(BETA2, (float)step));
    const int vectors = qed_divide_up(adam->count, QED_ADAM_STEP);
    const int block = device->info->kind == QED_CPU ? CPU_BLOCK : 1;
    qed_launch(device, (qed_kernel){qed_source_adam, "adam", ""}, qed_divide_up(vectors, block), 1,
               ARGUMENTS(BUFFER(adam->gradient), INTEGER(vectors), INTEGER(block),
                         BUFFER(adam->values), BUFFER(adam->moments), REAL(gradient_scale),
                         INTEGER(adam->penalised / QED_ADAM_STEP), REAL(adam->penalty), REAL(BETA1),
                         REAL(BETA2), REAL(rate * second / first), REAL(EPSILON * second),
                         INTEGER(adam->sparse)));
}
