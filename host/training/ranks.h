// The processes that mpirun or srun started to train one model. Every rank must make the same calls
// in the same order. All zeros is a process on its own, for which the calls do nothing.
#pragma once

#include "host/base/error.h"
#include "host/training/mpi_module.h"

typedef struct {
    int rank, count;
    int rank_on_node, count_on_node;
    const qed_mpi *mpi;
} qed_ranks;

// Loads MPI only if the environment shows a launch as one of several.
bool qed_ranks_join(qed_ranks *ranks, GError **error);
// Call it last, with the process's exit status. Any but 0 ends all the ranks, this one too.
void qed_ranks_leave(const qed_ranks *ranks, int status);

static inline bool qed_is_first_rank(const qed_ranks *ranks)
{
    return ranks->rank == 0;
}

// Replaces each value by its sum over the ranks.
void qed_ranks_sum(const qed_ranks *ranks, float *values, size_t count);
// Gives every rank the first one's bytes.
void qed_ranks_broadcast(const qed_ranks *ranks, void *bytes, int size);
// Waits for all, and fails on all unless they have the same `value`. `what` is for the message.
bool qed_ranks_agree(const qed_ranks *ranks, const char *value, const char *what, GError **error);
