// A command's place among the processes that mpirun or srun started.
#pragma once

#include "host/cli/compute.h"
#include "host/training/ranks.h"

// Joins them, and leaves them when the process exits: after main() has printed any error, since a
// failure ends all the ranks at once.
bool qed_join_launch(qed_ranks *ranks, GError **error);

// As qed_compute_open. The ranks of a node take the --device options in turn or, without any, the
// devices that are like its best.
bool qed_open_rank_device(qed_compute_options *options, const qed_ranks *ranks, GError **error);
