#!/usr/bin/env bash
# Runs a bare test program under QEMU, with this script's input and output, and gives its status.
#
#   run.sh build/firmware/bare_NAME-BOARD.elf [IMAGE]
exec "$(dirname "$0")/../../../firmware/boards/qemu.sh" "$1" "${2:-}" \
    -serial null -icount shift=0 -semihosting-config enable=on,target=native
