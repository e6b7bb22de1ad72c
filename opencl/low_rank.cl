// The thin products of a low-rank update, in f32. The rank is a multiple of 16.
#include "layout.h"
#include "vector.h"

// out[width][rank] = factor[rank][width]'. One work-item a square of 16.
KERNEL transpose_factor(global const float16 *factor, global float16 *out, int rank, int width)
{
    const int v = get_global_id(0), r = get_global_id(1);
    float16 square[16];
    UNROLLED_FOR (int i = 0; i < 16; i++)
        square[i] = factor[(r * 16 + i) * (width / 16) + v];
    transpose(square);
    UNROLLED_FOR (int i = 0; i < 16; i++)
        out[(v * 16 + i) * (rank / 16) + r] = square[i];
}

// reduced[rows][rank] = x[rows][width] * transposed[width][rank]. A work-item makes 16 values of
// REDUCE_ROWS rows, as two sums each to keep the multipliers busy.
KERNEL reduce(global const float *x, global const float16 *transposed, global float16 *reduced,
              int rank, int width)
{
    const int r = get_global_id(0), vectors = rank / 16;
    const size_t row = get_global_id(1) * REDUCE_ROWS;
    x += row * width;
    float16 sum[REDUCE_ROWS][2] = {0};
    for (int column = 0; column < width; column += 2)
        UNROLLED_FOR (int j = 0; j < 2; j++)
            UNROLLED_FOR (int i = 0; i < REDUCE_ROWS; i++)
                sum[i][j] += x[i * width + column + j] * transposed[(column + j) * vectors + r];
    UNROLLED_FOR (int i = 0; i < REDUCE_ROWS; i++)
        reduced[(row + i) * vectors + r] = sum[i][0] + sum[i][1];
}

#define CHUNK_ROWS 32

// gradient[rank][width] += reduced[rows][rank]' * x[rows][width]. A work-item takes one panel, and
// a few rows at a time so that x is fetched once.
KERNEL add_factor_gradient(global const float *reduced, global const float16 *x,
                           global float16 *gradient, int rows, int rank, int width)
{
    const int vectors = width / 16;
    x += get_global_id(0) * 4;
    gradient += get_global_id(0) * 4;
    for (int first = 0; first < rows; first += CHUNK_ROWS)
        for (int r = 0; r < rank; r += 4) {
            float16 sum[4][4];
            UNROLLED_FOR (int i = 0; i < 4; i++)
                UNROLLED_FOR (int v = 0; v < 4; v++)
                    sum[i][v] = gradient[(r + i) * vectors + v];
            for (size_t row = first; row < min(rows, first + CHUNK_ROWS); row++) {
                PREFETCH(x + (row + CHUNK_ROWS) * vectors + r / 4 % 4);
                UNROLLED_FOR (int i = 0; i < 4; i++)
                    UNROLLED_FOR (int v = 0; v < 4; v++)
                        sum[i][v] += reduced[row * rank + r + i] * x[row * vectors + v];
            }
            UNROLLED_FOR (int i = 0; i < 4; i++)
                UNROLLED_FOR (int v = 0; v < 4; v++)
                    gradient[(r + i) * vectors + v] = sum[i][v];
        }
}
