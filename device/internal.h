// What the files of device/ share, and nothing outside it needs.
#pragma once

#include "device/device.h"

#include <CL/cl.h>

struct qed_device {
    GArray *catalogue;
    const qed_device_info *info;
    qed_device_options options;
    char *cache_folder;
    char *identity; // of device and driver, for cache keys
    cl_context context;
    cl_command_queue queue;
    GHashTable *programs, *kernels;
    bool clblast_ready;
    GError *failure;
};

// Remembers a failed call. Returns whether the device is still sound.
bool qed_check_status(qed_device *device, cl_int status, const char *action);

void qed_device_notice(const qed_device *device, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Compiles `source`, or takes it from the cache. The device owns the result; NULL on failure.
cl_program qed_program(qed_device *device, const char *source, const char *defines);

typedef struct {
    size_t size;
    union {
        cl_mem buffer;
        cl_int integer;
        cl_float real;
    } value;
} qed_argument;

#define BUFFER(x) ((qed_argument){sizeof(cl_mem), {.buffer = (x)}})
#define INTEGER(x) ((qed_argument){sizeof(cl_int), {.integer = (x)}})
#define REAL(x) ((qed_argument){sizeof(cl_float), {.real = (x)}})
#define ARGUMENTS(...) ((const qed_argument[]){__VA_ARGS__, {0}})

typedef struct {
    const char *source, *name, *defines;
} qed_kernel;

// Queues `kernel` over `across` x `down` work-items.
void qed_launch(qed_device *device, qed_kernel kernel, int across, int down,
                const qed_argument *arguments);

static inline int qed_divide_up(int total, int part)
{
    return (total + part - 1) / part;
}
