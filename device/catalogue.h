// Every device of every OpenCL platform.
#pragma once

#include "device/error.h"
#include "device/isa.h"

#include <stdint.h>

// In rising order of preference.
typedef enum { QED_CPU, QED_ACCELERATOR, QED_GPU } qed_device_kind;

typedef struct {
    char *name, *platform, *version, *driver;
    unsigned index;
    qed_device_kind kind;
    unsigned compute_units, megahertz;
    uint64_t memory, max_buffer;
    bool shares_host_memory;
    qed_isa isa;          // the best one that our kernels can use here
    const char *unusable; // why qed cannot run on it, or NULL
    struct _cl_device_id *id;
} qed_device_info;

const char *qed_device_kind_name(qed_device_kind kind);

// Returns an array of qed_device_info that is never empty.
GArray *qed_list_devices(GError **error);

// `selector` is an index, a kind ("cpu", "gpu") or part of a name. Of the usable devices that it
// matches (all, for NULL), returns the one likely to be fastest.
const qed_device_info *qed_choose_device(const GArray *devices, const char *selector,
                                         GError **error);
