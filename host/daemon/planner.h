// Decides which layers of which members run on which devices.
//
// A member runs whole on every device that holds it. Devices that are too small for it form chains,
// with the layers shared out so that each takes the same time. Members that share a device take
// turns on it, so only its memory is divided.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// What a member means to one device.
typedef struct {
    double speed;                     // in any unit; 0 if the device cannot run it
    uint64_t base_bytes, layer_bytes; // to run any of it, and for each layer
} qed_fit;

typedef struct {
    int layers;          // 1 if it cannot be cut
    const qed_fit *fits; // one a device
} qed_demand;

typedef struct {
    const uint64_t *memory; // one a device
    size_t device_count;
    const qed_demand *demands; // where memory is short, earlier ones go first
    size_t demand_count;
    bool force_cut; // make chains even where one device would do
} qed_planning;

typedef struct {
    size_t device;
    int first, end;
    uint64_t bytes;
} qed_share;

typedef struct {
    size_t demand;
    GArray *shares; // of qed_share, by rising device, so that no two chains can wait on each other
    double speed;
} qed_chain;

// Returns an array of qed_chain. A demand for which there is no room has none.
GArray *qed_plan(const qed_planning *planning);
