// A file on the hub: what it is, and its bytes. Passing failures are tried again.
#pragma once

#include "host/base/observer.h"
#include "host/hub/cache.h"

typedef struct {
    // Set by the caller:
    const qed_hub_repo *repo;
    const char *revision;
    const char *name;
    const qed_observer *observer;
    // Set by qed_hub_describe(), and fit for use in a path:
    char *commit;
    char *hash;
    gint64 size;
    bool absent; // it failed because the hub has no such file
} qed_hub_file;

void qed_hub_file_clear(qed_hub_file *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_hub_file, qed_hub_file_clear)

bool qed_hub_describe(qed_hub_file *file, GError **error);

// Appends to `path` what it lacks of a described file. What arrived is kept if this fails.
bool qed_hub_download(const qed_hub_file *file, const char *path, GError **error);
