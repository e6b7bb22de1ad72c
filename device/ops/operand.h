#pragma once

#include "device/internal.h"
#include "device/ops/linear.h"

// What a kernel declares as OPERAND_PARAMETERS.
#define OPERAND(to)                                                                                \
    BUFFER((to).rows), BUFFER((to).layer->packed), INTEGER((to).layer->outputs),                   \
        INTEGER((to).layer->inputs)

// And as DROPOUT_PARAMETERS.
#define DROPOUT(d) BUFFER((d).seeds), INTEGER((d).site), REAL((d).rate)
