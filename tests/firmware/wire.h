// A serial cable: QEMU connects to the socket NAME.socket, and qed opens the terminal NAME.
#pragma once

#include <stdbool.h>

typedef struct wire wire;

// It changes that share of the bytes, both ways. The terminal is there while QEMU is connected.
wire *wire_new(const char *name, double noise);
void wire_free(wire *cable);

void wire_plug(wire *cable, bool plugged);
unsigned wire_bytes_changed(const wire *cable);
