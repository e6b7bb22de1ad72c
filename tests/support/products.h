// A matrix product in plain C that reads either factor as it is or turned round.
#pragma once

#include <stddef.h>

// Element (i, j) is values[i * row_step + j * column_step].
typedef struct {
    const float *values;
    size_t row_step, column_step;
} view;

static inline view as_stored(const float *values, size_t columns)
{
    return (view){values, columns, 1};
}

// `columns` are those of the matrix as it is stored.
static inline view transposed(const float *values, size_t columns)
{
    return (view){values, 1, columns};
}

// out[rows][columns] += a[rows][depth] * b[depth][columns]
void add_product(view a, view b, size_t rows, size_t depth, size_t columns, float *out);
// The same with = for +=.
void set_product(view a, view b, size_t rows, size_t depth, size_t columns, float *out);
