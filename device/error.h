// The device layer's errors.
#pragma once

#include <glib.h>
#include <stdbool.h>

#define QED_DEVICE_ERROR (qed_device_error_quark())

typedef enum {
    QED_DEVICE_MISSING,     // no driver, or no such device
    QED_DEVICE_UNSUPPORTED, // the device cannot do what was asked
    QED_DEVICE_MEMORY,
    QED_DEVICE_FAULT, // the driver failed, or a kernel gave wrong numbers
} qed_device_error_code;

GQuark qed_device_error_quark(void);

// Sets `error` and returns false.
bool qed_device_fail(GError **error, qed_device_error_code code, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
