#!/usr/bin/env bash
# Prints the tables of docs/accuracy.md.
#
#   measure.sh dev MODEL PREFIX...        the metrics on each labelled set, and their mean
#   measure.sh failures MODEL PREFIX...   how often gross failures are noticed
set -euo pipefail
qed=${QED:-$(dirname "$0")/../../build/bin/qed}
mode=$1
model=$2
shift 2
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# score SRC MT NAME
score() {
    "$qed" score -m "$model" -s "$1" -t "$2" --pretokenized --format wmt -o "$work/$3"
}

dev_table() {
    local prefix
    echo '| Set | Pearson | Words MCC | Gaps MCC | Source MCC | Pooled target MCC |'
    echo '| --- | --- | --- | --- | --- | --- |'
    for prefix; do
        score "$prefix.src" "$prefix.mt" predicted
        printf '%s ' "$(basename "$(dirname "$prefix")")"
        "$qed" eval "$prefix" "$work/predicted" | awk '{ printf "%s ", $5 } END { print "" }'
    done | awk '
        function row(name, values, count, i) {
            printf "| %s |", name
            for (i = 2; i <= 6; i++) printf " %.3f |", values[i] / count
            print ""
        }
        { split($0, values); row($1, values, 1); for (i = 2; i <= 6; i++) sums[i] += $i }
        END { if (NR > 1) row("Mean", sums, NR) }'
}

# Makes the set $work/one, whose MT is the first half of each post-edit.
drop_halves() {
    local ending
    for ending in src pe tags; do cp "$1.$ending" "$work/one.$ending"; done
    awk '{ NF = int((NF + 1) / 2); print }' "$1.pe" >"$work/one.mt"
}

# Gathers failures of one kind, made from the post-edits of each set, into the set $work/KIND.
make_failures() {
    local kind=$1 prefix ending
    for prefix in "${@:2}"; do
        if [[ $kind == half ]]; then
            drop_halves "$prefix"
        else
            "$qed" synth --pretokenized -s "$prefix.src" -r "$prefix.pe" --kinds "$kind" \
                -o "$work/one" 2>/dev/null
        fi
        for ending in src mt pe tags; do
            head -n 100 "$work/one.$ending" >>"$work/$kind.$ending"
        done
    done
}

share_row() {
    awk -v name="$1" '{ hits += $1 } END { printf "| %s | %d | %.1f%% |\n", name, NR, 100 * hits / NR }'
}

failure_table() {
    local kind
    echo '| Failure | Cases | Noticed |'
    echo '| --- | --- | --- |'
    for kind in copy unrelated half drop number; do
        make_failures "$kind" "$@"
        score "$work/$kind.src" "$work/$kind.mt" failed
        if [[ $kind == number ]]; then
            paste "$work/$kind.tags" "$work/failed.tags" |
                awk '{ for (i = 1; i <= NF / 2; i++) if ($i == "BAD") print $(i + NF / 2) == "BAD" }'
        else
            score "$work/$kind.src" "$work/$kind.pe" sound
            paste "$work/failed.hter" "$work/sound.hter" | awk '{ print ($1 > $2) }'
        fi | share_row "$kind"
    done
}

case $mode in
dev) dev_table "$@" ;;
failures) failure_table "$@" ;;
*) exit 2 ;;
esac
