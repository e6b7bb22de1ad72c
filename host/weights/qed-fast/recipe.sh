#!/usr/bin/env bash
# Makes qed-fast from qed-base: recipe.sh DATA OUTPUT
set -euo pipefail
data=$1
# shellcheck source=host/weights/mlqe-pe.sh
source "$(dirname "$0")/../mlqe-pe.sh"

"${QED:-qed}" train --train "${train[@]}" --dev "${dev[@]}" --langs "$langs" \
    --encoder sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 \
    --teacher qed-base --teacher-weight 0.6 --rate 6e-4 --dropout 0.02 \
    --balance 0.5 --epochs 3 --dev-pairs 3500 -o "$2"
