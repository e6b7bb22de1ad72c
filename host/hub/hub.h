// Encoders from the Hugging Face hub, kept in the cache that its own libraries use.
#pragma once

#include "host/base/error.h"
#include "host/base/observer.h"

// The folder that holds the encoder `name`: `name` itself if it is a folder, else its snapshot in
// the cache at `revision` (a commit or branch; NULL for "main"). Never opens a connection. If files
// are missing, the error names them and the `qed pull` command that brings them.
char *qed_hub_locate(const char *name, const char *revision, GError **error);

// Downloads what the cache lacks of an encoder, checks it, and returns its folder.
char *qed_hub_pull(const char *name, const char *revision, const qed_observer *observer,
                   GError **error);
