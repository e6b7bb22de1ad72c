#!/usr/bin/env bash
# Makes qed-tiny: recipe.sh DATA OUTPUT
set -euo pipefail
data=$1
# shellcheck source=host/weights/mlqe-pe.sh
source "$(dirname "$0")/../mlqe-pe.sh"

without_alignments train
without_alignments dev

"${QED:-qed}" train --arch ceqe --train "${train[@]}" --dev "${dev[@]}" --langs "$langs" \
    --vocabulary 25000 --affix-rows 10240 --table-size 2 --metric mcc --hter-weight 3 \
    --rate 1.5e-3 --balance 0.6 --epochs 2.5 --dev-pairs 7000 -o "$2"
