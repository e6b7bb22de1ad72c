#!/usr/bin/env bash
# Starts the whole appliance: a board under QEMU with qed-micro, and a daemon as its host.
# `./run appliance` builds both and calls this.
#
#   appliance.sh BUILD FOLDER [BOARD] [OPTIONS OF qed serve]
#
# FOLDER keeps the owner's key and the flash from one start to the next.
set -euo pipefail

boards=$(dirname "$(readlink -f "$0")")/boards
build=$1 folder=$2 board=mps2-an386
shift 2
if [[ ${1:-} && $1 != -* ]]; then
    board=$1
    shift
fi
qed=$build/bin/qed
firmware=$build/firmware/qed-$board.elf

fail() {
    echo "appliance: $2" >&2
    exit "$1"
}

provision() {
    [[ -f $folder/owner.key ]] || "$qed" keygen --chip "$folder/owner"
    [[ -f $storage ]] || "$qed" chip provision qed-micro --key "$folder/owner.key" -o "$storage"
    [[ $board != mps2-an386 ]] || truncate --size 16M "$storage"
}

# Links FOLDER/LINE to the terminal that QEMU has made for it.
link_line() {
    local pattern="redirected to (/dev/[^ ]+) \(label $1\)"
    until [[ $(<"$folder/qemu.log") =~ $pattern ]]; do
        kill -0 "$qemu" 2>/dev/null || fail 1 "QEMU has ended: $(<"$folder/qemu.log")"
        sleep 0.1
    done
    ln -sfn "${BASH_REMATCH[1]}" "$folder/$1"
}

stop() {
    local job
    for job in $(jobs -p); do kill "$job" 2>/dev/null || true; done
    wait
    rm -f "$folder/client" "$folder/host"
}

[[ ! " $* " =~ \ (--help|-h)\  ]] || fail 0 "usage: ./run appliance [BOARD] [OPTIONS OF qed serve]"
[[ -f $firmware ]] || fail 2 "there is no board '$board'; there are: stm32f405 mps2-an386 mps3-an547"
umask 077
mkdir -p "$folder"
exec 9>"$folder/lock"
flock --nonblock 9 || fail 1 "one is running in $folder already"
storage=$folder/$board.flash
provision

trap stop EXIT
trap 'exit 0' INT TERM
: >"$folder/qemu.log"
setpriv --pdeathsig KILL "$boards/qemu.sh" "$firmware" "$storage" \
    -chardev pty,id=client -serial chardev:client -chardev pty,id=host -serial chardev:host \
    &>"$folder/qemu.log" &
qemu=$!
link_line client
link_line host
setpriv --pdeathsig TERM "$qed" serve --serial "$folder/host" "$@" &
daemon=$!

cat >&2 <<END
The $board is running; Ctrl-C stops it. In another terminal:
  $qed chip score docs/examples/en-de.tsv --serial $folder/client
  $qed chip status --serial $folder/client
or type to it with any serial terminal, such as: picocom $folder/client
END
# The chip outlives a daemon that is killed or stopped, but one that cannot start ends it all.
status=0
wait "$daemon" || status=$?
((status == 0 || status > 128)) || exit "$status"
echo "The chip goes on alone. To bring its host back: $qed serve --serial $folder/host" >&2
wait "$qemu"
