// What qed asks of MPI. A failure in any of these calls ends all the ranks.
#pragma once

#include <stddef.h>

typedef struct {
    const char *version; // of qed
    void (*join)(int *rank, int *count, int *rank_on_node, int *count_on_node);
    void (*sum)(float *values, size_t count);
    void (*broadcast)(void *bytes, int size); // from rank 0
    // With any status but 0, it ends the other ranks too.
    void (*leave)(int status);
} qed_mpi;

extern const qed_mpi qed_mpi_module;
