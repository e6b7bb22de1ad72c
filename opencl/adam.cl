// One Adam step on `count` values, with an L2 penalty on the first `penalised` of them. `moments`
// holds the first moments, then the second. A work-item takes `block` values.
#include "vector.h"

KERNEL adam(global float *restrict values, global const float *restrict gradient,
            global float *restrict moments, int count, int penalised, float penalty, float beta1,
            float beta2, float corrected_rate, float corrected_epsilon, int block)
{
    const int first = get_global_id(0) * block, end = min(count, first + block);
    for (int i = first; i < end; i++) {
        const float g = gradient[i] + (i < penalised ? penalty : 0) * values[i];
        const float mean = beta1 * moments[i] + (1 - beta1) * g;
        const float square = beta2 * moments[count + i] + (1 - beta2) * g * g;
        moments[i] = mean;
        moments[count + i] = square;
        values[i] -= corrected_rate * mean / (sqrt(square) + corrected_epsilon);
    }
}
