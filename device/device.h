// An open OpenCL device: its memory and its one in-order queue. One thread at a time may use it.
//
// Work is queued and returns nothing. The first failure is remembered, everything after it is
// skipped, and the next wait reports it.
#pragma once

#include "device/catalogue.h"

typedef struct {
    const char *selector;     // as for qed_choose_device
    const char *cache_folder; // NULL: keep nothing
    // Told when something slow is about to happen, or a slower path is taken. May be NULL.
    void (*notice)(void *context, const char *message);
    void *context;
} qed_device_options;

typedef struct qed_device qed_device;

qed_device *qed_device_open(const qed_device_options *options, GError **error);
void qed_device_free(qed_device *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_device, qed_device_free)

const qed_device_info *qed_device_describe(const qed_device *device);
const char *qed_device_cache_folder(const qed_device *device);

// Waits for all queued work.
bool qed_device_wait(qed_device *device, GError **error);

// A point in the queue to wait for, while later work goes on. Waiting releases it.
typedef struct _cl_event qed_fence;
qed_fence *qed_fence_new(qed_device *device);
bool qed_fence_wait(qed_device *device, qed_fence **fence, GError **error);

typedef struct _cl_mem qed_buffer;

// Filled with zeros.
qed_buffer *qed_buffer_new(qed_device *device, size_t size);
qed_buffer *qed_buffer_copy(qed_device *device, const void *data, size_t size);
// Read-only. A CPU works on the page-aligned `bytes` themselves; other devices take a copy.
qed_buffer *qed_buffer_share(qed_device *device, GBytes *bytes);
// A second owner of the same memory.
qed_buffer *qed_buffer_ref(qed_buffer *buffer);
void qed_buffer_free(qed_buffer *buffer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_buffer, qed_buffer_free)

// These are queued too: `data` must stay as it is until a wait.
void qed_buffer_write(qed_device *device, qed_buffer *buffer, const void *data, size_t size);
void qed_buffer_read(qed_device *device, qed_buffer *buffer, void *data, size_t size);
void qed_buffer_zero(qed_device *device, qed_buffer *buffer, size_t size);
