// Self-attention over unpadded sequences, from linear_panels' [query | key | value] to the next
// layer's operand. A work-item takes one block of queries and one span.
#include "attend.h"

KERNEL attention(global const float16 *data, global const int *blocks, int rows, OPERAND_PARAMETERS,
                 global float *log_totals, DROPOUT_PARAMETERS)
{
    attend(data, blocks + 3 * get_global_id(0), get_global_id(1), rows, OPERAND_FROM_PARAMETERS,
           log_totals, seeds, site, rate);
}
