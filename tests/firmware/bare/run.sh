#!/usr/bin/env bash
# Runs a bare test program under QEMU, with this script's input and output, and gives its status.
#
#   run.sh build/firmware/bare_NAME-BOARD.elf [IMAGE]
set -euo pipefail

case $1 in
*-stm32f405.elf) machine=netduinoplus2 slots=0x08040000 ;;
*-mps2-an386.elf) machine=mps2-an386 slots=0x21000000 ;;
*-mps3-an547.elf) machine=mps3-an547 slots=0x21000000 ;;
*) echo "$1 is for no known board" >&2 && exit 2 ;;
esac
exec qemu-system-arm -M "$machine" -display none -monitor none -serial null -icount shift=0 \
    -semihosting-config enable=on,target=native -kernel "$1" \
    ${2:+-device "loader,file=$2,addr=$slots,force-raw=on"}
