// The host's errors. A function that can fail takes `GError **error` last and returns false or
// NULL. Its message is one line that names the object, the cause and, where there is one, the cure.
#pragma once

#include <glib.h>
#include <stdbool.h>

#define QED_ERROR (qed_error_quark())

typedef enum {
    QED_ERROR_USAGE,   // the call itself is wrong
    QED_ERROR_INPUT,   // the user's data is wrong
    QED_ERROR_MODEL,   // a model is missing or damaged
    QED_ERROR_SYSTEM,  // the operating system refused
    QED_ERROR_NETWORK, // a download failed
} qed_error_code;

GQuark qed_error_quark(void);

// Sets `error` and returns false, so that a failure is one statement.
bool qed_fail(GError **error, qed_error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Fails with "cannot ACTION PATH: <what errno says>".
bool qed_fail_errno(GError **error, const char *action, const char *path);
