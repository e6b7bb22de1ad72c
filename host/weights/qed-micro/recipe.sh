#!/usr/bin/env bash
# Makes qed-micro: recipe.sh DATA OUTPUT. DATA also holds wmt20/en-de/train.*, and qed-base has been
# pulled.
set -euo pipefail
data=$1
pairs=(en-de)
# shellcheck source=host/weights/mlqe-pe.sh
source "$(dirname "$0")/../mlqe-pe.sh"

# The same translations, post-edited a second time and more heavily.
train+=("$data/wmt20/en-de/train")
without_alignments train
without_alignments dev

"${QED:-qed}" train --arch ceqe --preset chip --vocabulary 2700 --table-size 0.19 --bad-weight 2 \
    --train "${train[@]}" --dev "${dev[@]}" --langs "$langs" -o "$work/qed-micro"
mkdir -p "$2"
"${QED:-qed}" export --chip "$work/qed-micro" --dev "${dev[0]}" --host-model qed-base \
    -o "$2/model.chip" >"$2/offloading.tsv"
