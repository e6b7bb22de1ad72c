// One HTTP request to the hub. Redirects are followed; the token stays with the first host.
#pragma once

#include "host/base/error.h"

typedef struct {
    long status;         // of the last response; 0 if none came
    GHashTable *headers; // by lower-case name, from every response along the redirects
    char *failure;       // why the exchange broke off, or NULL
    bool transient;      // the same request may well succeed later
    bool cannot_resume;  // the server does not serve ranges
} qed_http_reply;

void qed_http_reply_clear(qed_http_reply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_http_reply, qed_http_reply_clear)

// Takes the next bytes of a successful response, and returns whether to go on.
typedef bool qed_http_sink(void *context, const char *bytes, size_t length);

// Follows no redirect from a response that has the header `enough`.
qed_http_reply qed_http_head(const char *url, const char *enough);
qed_http_reply qed_http_get(const char *url, gint64 offset, qed_http_sink *sink, void *context);
