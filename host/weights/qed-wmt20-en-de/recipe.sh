#!/usr/bin/env bash
# Makes qed-wmt20-en-de: recipe.sh DATA OUTPUT
# $PYTHON has the packages of tests/peers/requirements.txt, for the outside MT system.
set -euo pipefail
data=$1
qed=${QED:-qed}
human=$data/wmt20/en-de
translate=$(dirname "$(readlink -f "$0")")/../../../tests/reference/translate_t5.py
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# News sentences of about the length of WMT20's.
paste "$data"/parallel/en-de/newstest2008-2020.{en,de} | awk -F '\t' -v to="$work/news" '
    NF == 2 { n = split($1, words, " ") }
    NF == 2 && n >= 6 && n <= 26 { print $1 >(to ".en"); print $2 >(to ".de") }'
"$qed" synth -s "$work/news.en" -r "$work/news.de" --folds 1 --failures 0 \
    --translate "${PYTHON:-python3} '$translate' de" -o "$work/artificial"

# Phase one is a run of its own, so that it learns source tags too.
train=("$qed" train --dev "$human/dev" --langs en-de)
"${train[@]}" --train "$work/artificial" --epochs 1 -o "$work/one"
"${train[@]}" --init "$work/one" --train "$human/train" -o "$work/two"

# The same weights, with thresholds for the paper's metric.
"${train[@]}" --init "$work/two" --train "$human/train" --metric pooled-mcc \
    --epochs 0.001 --rate 0 --head-rate 0 -o "$2"
cp "$work/two/learning-curve.svg" "$2"
