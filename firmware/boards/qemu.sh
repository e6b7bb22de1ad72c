#!/usr/bin/env bash
# Runs a program on the emulator of the board that its name ends in.
#
#   qemu.sh NAME-BOARD.elf STORAGE [QEMU'S OPTIONS]
#
# The file STORAGE, unless that is empty, appears at the first slot. On the mps2-an386, one of
# exactly 16 MiB is the board's memory itself, and keeps what is written.
set -euo pipefail

program=$1 storage=$2
case $program in
*-stm32f405.elf) machine=netduinoplus2 slots=0x08020000 ;;
*-mps2-an386.elf) machine=mps2-an386 slots=0x21000000 ;;
*-mps3-an547.elf) machine=mps3-an547 slots=0x21000000 ;;
*) echo "$program is for no known board" >&2 && exit 2 ;;
esac

memory=()
if [[ $storage && $machine == mps2-an386 ]] && (($(stat -Lc %s "$storage") == 16 << 20)); then
    machine+=,memory-backend=flash
    memory=(-object "memory-backend-file,id=flash,size=16M,share=on,mem-path=${storage//,/,,}")
elif [[ $storage ]]; then
    memory=(-device "loader,file=${storage//,/,,},addr=$slots,force-raw=on")
fi
exec qemu-system-arm -M "$machine" -display none -monitor none -kernel "$program" \
    "${memory[@]}" "${@:3}"
