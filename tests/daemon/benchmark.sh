#!/usr/bin/env bash
# Prints the daemon's figures of docs/daemon.md. Run it on an idle machine, after `./run test`.
#
#   tests/daemon/benchmark.sh [--quick] PREFIX [PART]...
#
# PREFIX.src and PREFIX.mt hold the pairs. The parts are serving, dispatch and large; the last needs
# `qed pull FacebookAI/xlm-roberta-large` and 1.2 GB in the cache. --quick only shows that it runs.
set -euo pipefail

build=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../../build
qed=$build/bin/qed
load=$build/tests/daemon_load
model="qed-base"
pairs=1000 seconds=8 rounds=2
if [[ ${1:-} == --quick ]]; then
    pairs=40 seconds=1 rounds=1
    shift
fi
prefix=${1:?usage: $0 [--quick] PREFIX [serving|dispatch|large]...}
shift

work=$(mktemp -d)
socket=$work/d
started=()

stop_all() {
    ((${#started[@]} == 0)) || kill "${started[@]}" 2>/dev/null || true
    wait
    started=()
}
trap 'stop_all; rm -r "$work"' EXIT

start() {
    "$@" &
    started+=($!)
}

calculate() {
    awk "BEGIN { printf(\"$1\", $2) }"
}

report() {
    printf '%-56s %s\n' "$@"
}

serve() {
    stop_all
    start "$qed" serve --listen "$socket" "$@" 2>"$work/log"
    until grep -q ': ready$' "$work/log"; do
        kill -0 "${started[0]}" 2>/dev/null || { cat "$work/log" >&2 && exit 1; }
        sleep 0.1
    done
}

# Pairs a second of `qed score ARGS`, less its time for one pair, at the best of the rounds.
throughput() {
    local round one all best=0
    for ((round = 0; round < rounds; round++)); do
        one=$EPOCHREALTIME
        "$qed" score "$work/one.tsv" "$@" >/dev/null
        all=$EPOCHREALTIME
        "$qed" score "$work/pairs.tsv" "$@" >"$work/out"
        best=$(calculate %.1f "((r = ($pairs - 1) / ($EPOCHREALTIME - 2 * $all + $one)) > $best ? r : $best)")
    done
    echo "$best"
}

against_local() {
    calculate '%.1f pairs/s, %.0f%% of local' "$1, 100 * $1 / $local_rate"
}

sameness() {
    if cmp -s "$work/out" "$work/local"; then echo identical; else echo DIFFERENT; fi
}

measure_serving() {
    local local_rate rate median high
    "$qed" score -m "$model" "$work/one.tsv" >/dev/null
    local_rate=$(throughput -m "$model")
    mv "$work/out" "$work/local"
    report "Local" "$local_rate pairs/s"

    serve -m "$model" --workers 2 --partition layers
    rate=$(throughput --server "$socket")
    report "Two stages, half the cores each (goal 90%)" "$(against_local "$rate"), $(sameness)"

    serve -m "$model" --workers 1
    rate=$(throughput --server "$socket")
    report "Through the daemon (goal 95%)" "$(against_local "$rate"), $(sameness)"

    read -r rate _ < <("$load" clients "$work/pairs.tsv" "$socket" "$seconds" 32 1 1)
    report "32 clients, one pair at a time (goal 80%)" "$(against_local "$rate")"

    read -r median high < <("$load" overhead "$work/pairs.tsv" "$socket" "$seconds" "$model")
    report "Added to a single request (goal 1 ms)" "$high ms, to $median ms"

    start "$load" clients "$work/pairs.tsv" "$socket" 3600 1 64 16
    sleep 1
    read -r _ median high < <("$load" clients "$work/pairs.tsv" "$socket" $((3 * seconds)) 1 1 1)
    report "One pair beside a bulk job (goal 250 ms at 99%)" "$high ms at 99%, $median ms median"
    kill "${started[1]}"
}

cpu_seconds() {
    awk -v hertz="$(getconf CLK_TCK)" '{ print ($14 + $15) / hertz }' "/proc/$1/stat"
}

measure_dispatch() {
    local rate median segments loop daemon mocks
    # Mocks would fail the model's known probe.
    cp -r "$build/share/qed/models/$model" "$work/mocked"
    rm -f "$work/mocked/probe.json"
    serve -m "$work/mocked" --workers 0
    start "$load" mocks "$socket.workers" 64
    until (($("$qed" status --server "$socket" | grep -c 'ready .*whole') == 64)); do sleep 0.1; done
    daemon=$(cpu_seconds "${started[0]}") loop=$(cpu_seconds "${started[0]}/task/${started[0]}")
    read -r rate _ < <("$load" clients "$work/pairs.tsv" "$socket" "$seconds" 4 64 64)
    segments=$("$qed" status --server "$socket" |
        awk '/^so far/ { on = 1 } on && $1 == "segments" { print $2; exit }')
    daemon=$(calculate %f "1e6 * ($(cpu_seconds "${started[0]}") - $daemon) / $segments")
    loop=$(calculate %f "1e6 * ($(cpu_seconds "${started[0]}/task/${started[0]}") - $loop) / $segments")
    mocks=$(calculate %.1f "1e6 * $(cpu_seconds "${started[1]}") / $segments")
    report "Dispatch to 64 mock workers (goal 50000)" "$rate segments/s"
    report "  CPU a segment: the daemon's loop, its sockets, mocks" \
        "$(calculate '%.1f us, %.1f us' "$loop, $daemon - $loop"), $mocks us"
    report "  The loop would fill a core of its own at" "$(calculate %.0f "1e6 / $loop") segments/s"
    read -r _ median _ < <("$load" clients "$work/pairs.tsv" "$socket" 1 1 1 1)
    report "  One pair to a mock and back" "$median ms"
}

measure_large() {
    local two=(--device 0 --device 1)
    stop_all
    "$load" untrained FacebookAI/xlm-roberta-large "$work/large"
    head -n $((pairs / 20)) "$work/pairs.tsv" >"$work/few.tsv"
    "$qed" score -m "$work/large" "$work/few.tsv" >"$work/local"
    export POCL_MEMORY_LIMIT=1
    report "XLM-R large in f32 on one device of 1 GiB" \
        "$("$qed" score -m "$work/large" "$work/few.tsv" 2>&1 >/dev/null | grep -o 'needs [0-9]* MiB')"
    POCL_DEVICES='pthread pthread' "$qed" score -m "$work/large" "$work/few.tsv" "${two[@]}" >"$work/out"
    report "  On two such devices" "$(sameness)"
    unset POCL_MEMORY_LIMIT
}

paste "$prefix.src" "$prefix.mt" | awk -v most="$pairs" 'NR <= most' >"$work/pairs.tsv"
head -n 1 "$work/pairs.tsv" >"$work/one.tsv"
pairs=$(wc -l <"$work/pairs.tsv")
(($# > 0)) || set -- serving dispatch large
for part; do
    "measure_$part"
done
