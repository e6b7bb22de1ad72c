// Which HTTP requests are let in. Each header may be NULL.
#pragma once

#include "host/base/error.h"

// A web page can reach loopback under a name of its own, and then sends that name as the host.
bool qed_is_loopback_host(const char *host);
// Whether a browser that sent `origin` has the page from this very server.
bool qed_is_own_origin(const char *origin, const char *host, bool tls);

// Returns a digest of the token in a file.
char *qed_read_token(const char *path, GError **error);
bool qed_bears_token(const char *authorization, const char *digest);
