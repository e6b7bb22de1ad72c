// The daemon's HTTP entrance. Each connection has a thread, which is a client of the daemon.
#pragma once

#include "host/net/uplink.h"

typedef struct {
    qed_address address;
    const char *token_path;                  // may be NULL on loopback
    const char *certificate_path, *key_path; // PEM; so may these
} qed_http_options;

// Fails, with the cure, if it would let strangers in.
bool qed_check_http(const qed_http_options *options, GError **error);

typedef struct qed_http qed_http;

qed_http *qed_http_start(const qed_http_options *options, const qed_address *daemon,
                         GError **error);
// For when the daemon has stopped. Answers that are on their way still go out.
void qed_http_free(qed_http *http);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_http, qed_http_free)

// Such as "http://127.0.0.1:7780".
const char *qed_http_url(const qed_http *http);
