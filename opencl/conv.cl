// 1-D convolution at the widths 1, 3, 5 and so on, with zeros beyond a sequence's ends, and a ReLU.
//
// A matrix product has made `taps`: for each row, what it would add to the filters of each width at
// each place of their window. The window of width 2i + 1 begins at tap i * i. A work-item takes one
// width of one sequence, and all sizes count vectors.
#include "vector.h"

#define CONV_PARAMETERS                                                                            \
    global float16 *taps, global float16 *out, global const int2 *spans, int filters,              \
        int tap_stride, int out_stride

KERNEL convolve(CONV_PARAMETERS, global const float16 *bias)
{
    const int begin = spans[get_global_id(0)].x, end = spans[get_global_id(0)].y;
    const int reach = get_global_id(1), column = reach * filters;
    taps += (reach * reach + reach) * filters;
    for (int row = begin; row < end; row++)
        for (int v = 0; v < filters; v++) {
            float16 sum = bias[column + v];
            for (int from = max(begin, row - reach); from < min(end, row + reach + 1); from++)
                sum += taps[(size_t)from * tap_stride + (from - row) * filters + v];
            out[(size_t)row * out_stride + column + v] = LARGER((float16)(0), sum);
        }
}

// `out` holds the gradient before the ReLU, and `taps` gets its own.
KERNEL convolve_backward(CONV_PARAMETERS)
{
    const int begin = spans[get_global_id(0)].x, end = spans[get_global_id(0)].y;
    const int reach = get_global_id(1), column = reach * filters;
    taps += (reach * reach + reach) * filters;
    for (int from = begin; from < end; from++)
        for (int row = from - reach; row <= from + reach; row++)
            for (int v = 0; v < filters; v++)
                taps[(size_t)from * tap_stride + (from - row) * filters + v] =
                    row >= begin && row < end ? out[(size_t)row * out_stride + column + v] : 0;
}
