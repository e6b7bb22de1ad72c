#include "tests/support/products.h"

#include <string.h>

static double element(view of, size_t row, size_t column)
{
    return of.values[row * of.row_step + column * of.column_step];
}

void add_product(view a, view b, size_t rows, size_t depth, size_t columns, float *out)
{
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++, out++) {
            double sum = *out;
            for (size_t i = 0; i < depth; i++)
                sum += element(a, row, i) * element(b, i, column);
            *out = (float)sum;
        }
}

void set_product(view a, view b, size_t rows, size_t depth, size_t columns, float *out)
{
    memset(out, 0, sizeof *out * rows * columns);
    add_product(a, b, rows, depth, columns, out);
}
