// One HTTP request and its response, as a page sees them.
#pragma once

#include "host/base/json.h"
#include "host/client/client.h"

#include <stdatomic.h>

typedef struct {
    const GString *body;
    GString *response;
    unsigned status; // 200 unless the page says otherwise

    const qed_address *daemon;
    int descriptor; // of the connection
    const atomic_bool *stopping;
    qed_client *client; // made at first use
} qed_exchange;

// A page fails with an error of QED_REFUSAL, which decides the status.
typedef bool qed_http_page(qed_exchange *exchange, GError **error);

qed_client *qed_exchange_client(qed_exchange *exchange, GError **error);
// Waits for the daemon's reply, unless the caller hangs up or the daemon stops.
bool qed_exchange_await(qed_exchange *exchange, qed_reply *reply, GError **error);
json_t *qed_exchange_status(qed_exchange *exchange, GError **error);

void qed_exchange_put_json(qed_exchange *exchange, const json_t *value);
