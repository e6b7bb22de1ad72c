#!/usr/bin/env bash
# Lends the allocated nodes to a daemon that runs elsewhere: one `qed worker` on each.
#
#   sbatch --nodes=4 slurm-workers.sh --connect tcp://farm:7701 --key node.key ...
#
# The workers finish their batches and leave before the time limit, and on scancel. $QED names the
# program if it is not on the PATH.
#
#SBATCH --job-name=qed-workers
#SBATCH --ntasks-per-node=1
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --no-kill
#SBATCH --signal=TERM@60
set -euo pipefail

if (($# == 0)) || [[ ! ${SLURM_JOB_ID:-} ]]; then
    echo "usage: sbatch --nodes=N slurm-workers.sh ARGUMENTS-OF-QED-WORKER..." >&2
    exit 2
fi

# PoCL would start a thread for every core of the node.
cores=${SLURM_CPUS_PER_TASK:-$SLURM_CPUS_ON_NODE}
export POCL_MAX_PTHREAD_COUNT=${POCL_MAX_PTHREAD_COUNT:-$cores}
export POCL_CPU_MAX_CU_COUNT=$POCL_MAX_PTHREAD_COUNT

# The daemon runs a lost worker's batches elsewhere, so one node's end must not end the others.
srun --mpi=none --no-kill --kill-on-bad-exit=0 --wait=0 --label \
    ${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"} "${QED:-qed}" worker "$@"
