#include "host/http/exchange.h"

#include <poll.h>

enum { POLL_MS = 100, PATIENCE_SECONDS = 60 };

qed_client *qed_exchange_client(qed_exchange *exchange, GError **error)
{
    const qed_client_options options = {.daemon.address = *exchange->daemon,
                                        .patience = PATIENCE_SECONDS,
                                        .first_patience = PATIENCE_SECONDS};
    if (!exchange->client)
        exchange->client = qed_client_new(&options, error);
    return exchange->client;
}

static bool has_hung_up(int descriptor)
{
    return poll(&(struct pollfd){.fd = descriptor, .events = POLLRDHUP}, 1, 0) > 0;
}

bool qed_exchange_await(qed_exchange *exchange, qed_reply *reply, GError **error)
{
    for (;;) {
        // A daemon that had stopped before this wait has sent all that it will.
        const bool stopped = *exchange->stopping;
        if (!qed_client_receive(exchange->client, stopped ? 0 : POLL_MS, reply, error))
            return false;
        if (reply->message)
            return true;
        if (stopped)
            return qed_refuse(error, QED__ERROR__CODE__STOPPING, "the daemon is stopping");
        if (has_hung_up(exchange->descriptor))
            return qed_refuse(error, QED__ERROR__CODE__CANCELLED, "the client has hung up");
    }
}

json_t *qed_exchange_status(qed_exchange *exchange, GError **error)
{
    if (!qed_exchange_client(exchange, error))
        return NULL;
    qed_ask_status(exchange->client);
    g_auto(qed_reply) reply = {0};
    return qed_exchange_await(exchange, &reply, error) ? qed_take_status(reply.message, error)
                                                       : NULL;
}

void qed_exchange_put_json(qed_exchange *exchange, const json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_REAL_PRECISION(9));
    g_string_append_printf(exchange->response, "%s\n", text);
}
