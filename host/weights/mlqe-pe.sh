# shellcheck shell=bash
# The training data of the shipped models, for their recipes to source. It sets `train`, `dev` and
# `langs`, for all `pairs` unless a recipe names some. $data holds mlqe-pe/PAIR/{train,dev}.* and
# parallel/en-de/tatoeba.{en,de}.

[[ -v pairs ]] || pairs=(en-de en-zh et-en ne-en ro-en ru-en si-en)
langs=$(IFS=, && echo "${pairs[*]}")
train=()
dev=()
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# add_sample NAME EVERY PREFIX: every EVERYth pair of a set.
add_sample() {
    local ending
    for ending in src mt hter tags source_tags; do
        sed -n "0~$2p" "$3.$ending" >"$work/$1.$ending"
    done
    train+=("$work/$1")
}

# add_failures NAME EVERY OPTION...: the same of what `qed synth` makes.
add_failures() {
    "${QED:-qed}" synth "${@:3}" -o "$work/all"
    add_sample "$1" "$2" "$work/all"
}

# without_alignments LIST: users bring none, so CEQE learns with its own and not with the release's.
without_alignments() {
    local -n prefixes=$1
    local i ending
    for i in "${!prefixes[@]}"; do
        for ending in src mt pe hter tags source_tags; do
            [[ ! -e ${prefixes[i]}.$ending ]] || cp "${prefixes[i]}.$ending" "$work/$1-$i.$ending"
        done
        prefixes[i]=$work/$1-$i
    done
}

for pair in "${pairs[@]}"; do
    prefix=${data:?}/mlqe-pe/$pair
    train+=("$prefix/train")
    dev+=("$prefix/dev")
    edited=(--pretokenized -s "$prefix/train.src" -r "$prefix/train.pe")
    add_failures "$pair" 12 "${edited[@]}" --failures 0.9
    add_failures "$pair-numbers" 6 "${edited[@]}" --kinds number --seed 2
done
# Everyday sentences, which are shorter than any in MLQE-PE.
add_failures tatoeba 12 -s "$data/parallel/en-de/tatoeba.en" -r "$data/parallel/en-de/tatoeba.de" \
    --failures 0.5
export langs
