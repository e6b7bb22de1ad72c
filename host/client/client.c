#include "host/client/client.h"

#include "host/net/clock.h"

enum {
    MILLISECOND = 1000,
    POLL_MS = 50,
    PING_INTERVAL = 500 * MILLISECOND,
    RETRY_DELAY = 100 * MILLISECOND,
    RECONNECT_AFTER = 10 * G_USEC_PER_SEC,
};

typedef struct {
    uint32_t id;
    GBytes *bytes;
    bool sent;
} awaited;

struct qed_client {
    qed_client_options options;
    qed_uplink link;
    GArray *awaited; // oldest first
    uint32_t last_id;
    qed_clock clock;
    gint64 heard_at, connected_at, pinged_at, hold_until;
};

static void awaited_clear(void *element)
{
    g_bytes_unref(((awaited *)element)->bytes);
}

qed_client *qed_client_new(const qed_client_options *options, GError **error)
{
    g_autoptr(qed_client) client = g_new0(qed_client, 1);
    client->options = *options;
    client->awaited = g_array_new(false, false, sizeof(awaited));
    g_array_set_clear_func(client->awaited, awaited_clear);
    return qed_uplink_open(&client->link, &options->daemon, error) ? g_steal_pointer(&client)
                                                                   : NULL;
}

void qed_client_free(qed_client *client)
{
    if (!client)
        return;
    qed_uplink_clear(&client->link);
    g_array_unref(client->awaited);
    g_free(client);
}

void qed_reply_clear(qed_reply *reply)
{
    qed_arena_unref(reply->arena);
    *reply = (qed_reply){0};
}

static awaited *awaited_at(const qed_client *client, unsigned index)
{
    return &g_array_index(client->awaited, awaited, index);
}

static awaited *find(const qed_client *client, uint32_t id)
{
    for (unsigned i = 0; i < client->awaited->len; i++)
        if (awaited_at(client, i)->id == id)
            return awaited_at(client, i);
    return NULL;
}

static void send_unsent(qed_client *client)
{
    for (unsigned i = 0; client->clock.now >= client->hold_until && i < client->awaited->len; i++) {
        awaited *each = awaited_at(client, i);
        each->sent = each->sent || qed_send(client->link.socket, &each->bytes, 1) == QED_SENT;
    }
}

uint32_t qed_client_send(qed_client *client, Qed__Request *request)
{
    if (client->awaited->len == 0)
        client->heard_at = client->pinged_at = client->clock.now;
    request->id = client->last_id = client->last_id % UINT32_MAX + 1;
    const awaited fresh = {request->id, qed_pack(&request->base), false};
    g_array_append_val(client->awaited, fresh);
    send_unsent(client);
    return request->id;
}

static void send_ping(qed_client *client)
{
    g_autofree uint32_t *ids = g_new(uint32_t, client->awaited->len);
    Qed__Ping ping = QED__PING__INIT;
    ping.awaited = ids;
    for (unsigned i = 0; i < client->awaited->len; i++)
        if (awaited_at(client, i)->sent)
            ids[ping.n_awaited++] = awaited_at(client, i)->id;
    const Qed__Request request = QED_ENVELOPE(REQUEST, PING, ping, &ping);
    qed_send_message(client->link.socket, NULL, &request.base);
    client->pinged_at = client->clock.now;
}

static bool check_patience(const qed_client *client, GError **error)
{
    const double seconds =
        client->link.heard ? client->options.patience : client->options.first_patience;
    if ((double)(client->clock.now - client->heard_at) <= seconds * G_USEC_PER_SEC)
        return true;
    const qed_address_text shown = qed_show_address(&client->link.daemon.address);
    return client->link.heard
               ? qed_fail(error, QED_ERROR_NETWORK,
                          "the daemon at %s has been away for %g s; --wait allows it longer",
                          shown.text, seconds)
               : qed_fail(error, QED_ERROR_NETWORK,
                          "no daemon answered at %s within %g s; 'qed serve' starts one",
                          shown.text, seconds);
}

static bool keep_in_touch(qed_client *client, GError **error)
{
    const gint64 now = client->clock.now;
    if (!qed_uplink_check(&client->link, error) || !check_patience(client, error))
        return false;
    // TCP may take many minutes to notice a cut, and to recover from one.
    if (now - MAX(client->heard_at, client->connected_at) > RECONNECT_AFTER) {
        client->connected_at = now;
        if (!qed_uplink_renew(&client->link, error))
            return false;
    }
    if (now - client->pinged_at > PING_INTERVAL)
        send_ping(client);
    send_unsent(client);
    return true;
}

static void note_lost(qed_client *client, const Qed__Pong *pong)
{
    for (size_t i = 0; i < pong->n_unknown; i++) {
        awaited *lost = find(client, pong->unknown[i]);
        if (lost)
            lost->sent = false;
    }
}

static bool take_refusal(qed_client *client, awaited *request, const Qed__Error *refusal,
                         GError **error)
{
    const bool passing =
        refusal->code == QED__ERROR__CODE__BUSY || refusal->code == QED__ERROR__CODE__STOPPING;
    if (request && passing && client->options.persistent) {
        request->sent = false;
        client->hold_until = client->clock.now + RETRY_DELAY;
        return true;
    }
    if (request)
        g_array_remove_index(client->awaited, request - awaited_at(client, 0));
    g_autofree char *message = qed_plain_text(refusal->message);
    return qed_refuse(error, refusal->code, "%s", message);
}

static bool take(qed_client *client, const qed_packet *packet, qed_reply *reply, GError **error)
{
    g_autoptr(qed_arena) arena = qed_arena_new();
    const Qed__Reply *message = qed_unpack(arena, &QED_REPLY_TYPE, packet->frames[0], SIZE_MAX);
    if (!message || message->body_case == QED__REPLY__BODY__NOT_SET)
        return qed_fail(error, QED_ERROR_NETWORK, "%s is not a daemon's address for clients",
                        qed_show_address(&client->link.daemon.address).text);
    client->link.heard = true;
    client->heard_at = client->clock.now;
    awaited *request = find(client, message->id);
    if (message->body_case == QED__REPLY__BODY_PONG) {
        note_lost(client, message->pong);
    } else if (message->body_case == QED__REPLY__BODY_ERROR) {
        return (!request && message->id != 0) ||
               take_refusal(client, request, message->error, error);
    } else if (request) {
        g_array_remove_index(client->awaited, request - awaited_at(client, 0));
        *reply = (qed_reply){message, g_steal_pointer(&arena)};
    }
    return true;
}

bool qed_client_receive(qed_client *client, int milliseconds, qed_reply *reply, GError **error)
{
    qed_reply_clear(reply);
    // Only the time spent waiting counts against the daemon.
    const gint64 start = client->clock.real = g_get_monotonic_time();
    g_auto(qed_packet) packet = {0};
    for (;;) {
        while (qed_receive(client->link.socket, &packet, NULL)) {
            if (!take(client, &packet, reply, error))
                return false;
            if (reply->message)
                return true;
        }
        qed_clock_advance(&client->clock, PING_INTERVAL);
        if (!keep_in_touch(client, error))
            return false;
        const gint64 left =
            milliseconds < 0 ? POLL_MS : milliseconds - (client->clock.real - start) / MILLISECOND;
        if (left <= 0)
            return true;
        qed_wait_for(&client->link.socket, 1, -1, (int)MIN(left, POLL_MS));
    }
}

void qed_ask_status(qed_client *client)
{
    Qed__Ask ask = QED__ASK__INIT;
    qed_client_send(client, &(Qed__Request)QED_ENVELOPE(REQUEST, ASK_STATUS, ask_status, &ask));
}

json_t *qed_take_status(const Qed__Reply *reply, GError **error)
{
    json_t *status = reply->body_case == QED__REPLY__BODY_STATUS
                         ? json_loads(reply->status->json, 0, NULL)
                         : NULL;
    if (!status)
        qed_fail(error, QED_ERROR_NETWORK, "the daemon's answer is not a status");
    return status;
}

json_t *qed_client_status(qed_client *client, GError **error)
{
    qed_ask_status(client);
    g_auto(qed_reply) reply = {0};
    return qed_client_receive(client, -1, &reply, error) ? qed_take_status(reply.message, error)
                                                         : NULL;
}
