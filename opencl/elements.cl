// The steps of training that work value by value on f32 rows. One work-item a row, but for the
// last.
#include "vector.h"

#include "dropout.h"

// out = dropout(x) + residual, if there is one. It is its own backward pass.
KERNEL dropout(global const float16 *x, global const float16 *residual, global float16 *out,
               int width, DROPOUT_PARAMETERS)
{
    const size_t at = get_global_id(0) * (width / 16);
    uint16 keys = seeds[get_global_id(0)] + site * SITE_STEP + as_uint16(LANES) * GOLDEN;
    for (int v = 0; v < width / 16; v++, keys += 16 * GOLDEN) {
        const float16 value = rate > 0 ? x[at + v] * kept(keys, rate) : x[at + v];
        out[at + v] = residual ? value + residual[at + v] : value;
    }
}

// out = gelu(x), and x becomes the slope there, which is all that the backward pass needs.
KERNEL gelu_and_slope(global float16 *x, global float16 *out, int width)
{
    const size_t at = get_global_id(0) * (width / 16);
    for (size_t v = at; v < at + width / 16; v++) {
        const float16 z = x[v], tail = normal_tail(magnitude(z));
        const float16 density = power_of_two(z * z * (-M_LOG2E_F / 2)) * 0.398942280f;
        const float16 phi = z > 0 ? 1 - tail : tail;
        out[v] = z * phi;
        x[v] = phi + z * density;
    }
}

// Carries the gradient `d` back through the ReLU that made the first `columns` of y.
KERNEL relu_backward(global float16 *d, global const float16 *y, int width, int columns)
{
    const size_t at = get_global_id(0) * (width / 16);
    for (size_t v = at; v < at + columns / 16; v++)
        d[v] = y[v] > 0 ? d[v] : 0;
}

// x *= factors
KERNEL multiply(global float16 *x, global const float16 *factors, int width)
{
    const size_t at = get_global_id(0) * (width / 16);
    for (size_t v = at; v < at + width / 16; v++)
        x[v] *= factors[v];
}

// `affine` is gain[width], then shift[width], which is added only if `shifted`.
KERNEL scale_columns(global float16 *x, global const float16 *affine, int width, int shifted)
{
    const int vectors = width / 16;
    x += get_global_id(0) * vectors;
    for (int v = 0; v < vectors; v++)
        x[v] = x[v] * affine[v] + (shifted ? affine[vectors + v] : 0);
}

// sums[offset + column] += the column's sum. A work-item takes 64 columns.
KERNEL add_column_sums(global const float16 *x, global float16 *sums, int offset, int rows,
                       int width)
{
    const int v = get_global_id(0) * 4;
    sums += offset / 16 + v;
    float16 sum[4] = {sums[0], sums[1], sums[2], sums[3]};
    for (size_t row = 0; row < rows; row++)
        UNROLLED_FOR (int i = 0; i < 4; i++)
            sum[i] += x[row * (width / 16) + v + i];
    UNROLLED_FOR (int i = 0; i < 4; i++)
        sums[i] = sum[i];
}
