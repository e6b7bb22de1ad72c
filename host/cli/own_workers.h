// The command lines of the workers that `qed serve` starts itself.
#pragma once

#include "host/cli/compute.h"

typedef struct {
    GPtrArray *commands; // of char **
    char **environment;
} qed_own_workers;

// `count` workers take the devices in turn; -1 is one for each. `key_path` may be NULL.
bool qed_own_workers_init(qed_own_workers *workers, const qed_compute_options *compute, int count,
                          const char *key_path, GError **error);
void qed_own_workers_clear(qed_own_workers *workers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_own_workers, qed_own_workers_clear)
