#!/usr/bin/env bash
# Scores a file as an array job of N shards. The task that finishes last merges them into OUT.
#
#   sbatch --array=1-N slurm-shards.sh N OUT ARGUMENTS-OF-QED-SCORE...
#
# Submit it again, with any of the task numbers, to go on after a failure. The shards stay in
# OUT.parts. $QED names the program if it is not on the PATH.
#
#SBATCH --job-name=qed-shards
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@60
set -euo pipefail
shopt -s nullglob

if (($# < 3)) || [[ ! ${SLURM_ARRAY_TASK_ID:-} ]]; then
    echo "usage: sbatch --array=1-N slurm-shards.sh N OUT ARGUMENTS-OF-QED-SCORE..." >&2
    exit 2
fi
qed=${QED:-qed}
shards=$1
out=$2
parts=$out.parts
shift 2

# PoCL would start a thread for every core of the node.
export POCL_MAX_PTHREAD_COUNT=${POCL_MAX_PTHREAD_COUNT:-$SLURM_CPUS_ON_NODE}
export POCL_CPU_MAX_CU_COUNT=$POCL_MAX_PTHREAD_COUNT

# Slurm requeues a task that is preempted or loses its node, but not one that runs out of time.
requeue() {
    ((${SLURM_RESTART_COUNT:-0} < ${QED_MOST_RESTARTS:-20})) || return 0
    scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
}
trap requeue USR1

mkdir -p "$parts"
"$qed" score --shard "$SLURM_ARRAY_TASK_ID/$shards" --resume \
    --output "$parts/$SLURM_ARRAY_TASK_ID-${out##*/}" "$@" &
# In the background, since a trap waits for a command in the foreground. The signal ends a wait.
scorer=$!
while kill -0 "$scorer" 2>/dev/null; do wait "$scorer" || true; done
wait "$scorer"

# Two tasks may both get here last; they write the same bytes, atomically.
finished=("$parts"/*.done)
unfinished=("$parts"/*.unfinished/progress.json)
if ((${#finished[@]} >= shards && ${#unfinished[@]} == 0)); then
    "$qed" merge --output "$out" -- "${finished[@]}"
fi
