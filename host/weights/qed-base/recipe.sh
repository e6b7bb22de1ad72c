#!/usr/bin/env bash
# Makes qed-base: recipe.sh DATA OUTPUT
set -euo pipefail
data=$1
# shellcheck source=host/weights/mlqe-pe.sh
source "$(dirname "$0")/../mlqe-pe.sh"

"${QED:-qed}" train --train "${train[@]}" --dev "${dev[@]}" --langs "$langs" \
    --epochs 2 --dev-pairs 3500 -o "$2"
