// The linear layers of multiply.h, one job a work-item.
#include "multiply.h"

#define JOB_PARAMETERS                                                                             \
    global const uint *x, global const uint *packed, int rows, int n, int k, int groups,           \
        global const float *reduced, global const float16 *expansion, int rank, int block
#define JOB_FROM_PARAMETERS                                                                        \
    {                                                                                              \
        x, packed, n, k, groups, reduced, expansion, rank, get_global_id(1), 1,                    \
            get_global_id(0) * block, min(rows, (int)(get_global_id(0) + 1) * block)               \
    }

KERNEL linear_rows(JOB_PARAMETERS, global float16 *out, int how)
{
    make_rows((job)JOB_FROM_PARAMETERS, out, how);
}

// The inputs of the two kernels below are never grouped, and saying so keeps a tile in registers.

KERNEL linear_panels(JOB_PARAMETERS, global float16 *out)
{
    groups = 1;
    make_panels((job)JOB_FROM_PARAMETERS, rows, out);
}

KERNEL linear_gelu(JOB_PARAMETERS, OPERAND_PARAMETERS)
{
    groups = 1;
    make_gelu((job)JOB_FROM_PARAMETERS, OPERAND_FROM_PARAMETERS);
}
