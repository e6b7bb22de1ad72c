// The optimiser. A work-item takes `block` of a tensor's `vectors`.
#include "vector.h"

// partials[offset + work-item] = the sum of its share's squares
KERNEL sum_squares(global const float16 *gradient, int vectors, int block, global float *partials,
                   int offset)
{
    const int first = get_global_id(0) * block;
    float16 sum = 0;
    for (int v = first; v < min(vectors, first + block); v++)
        sum += gradient[v] * gradient[v];
    partials[offset + get_global_id(0)] = sum_of(sum);
}

// One Adam step, with an L2 penalty on the first `penalised` vectors. `moments` holds a vector of
// first and one of second moments in turn. Leaves the gradient at zero.
KERNEL adam(global float16 *gradient, int vectors, int block, global float16 *values,
            global float16 *moments, float gradient_scale, int penalised, float penalty,
            float beta1, float beta2, float corrected_rate, float corrected_epsilon, int sparse)
{
    const int first = get_global_id(0) * block;
    for (size_t v = first; v < min(vectors, first + block); v++) {
        if (sparse && !any(gradient[v] != 0))
            continue;
        const float16 g = gradient[v] * gradient_scale + (v < penalised ? penalty : 0) * values[v];
        const float16 mean = beta1 * moments[2 * v] + (1 - beta1) * g;
        const float16 square = beta2 * moments[2 * v + 1] + (1 - beta2) * g * g;
        moments[2 * v] = mean;
        moments[2 * v + 1] = square;
        values[v] -= corrected_rate * mean / (sqrt(square) + corrected_epsilon);
        gradient[v] = 0;
    }
}
