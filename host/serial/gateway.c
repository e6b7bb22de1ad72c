#include "host/serial/gateway.h"

#include "host/client/client.h"
#include "host/serial/chip_status.h"
#include "host/serial/port.h"

#include <math.h>
#include <stdatomic.h>

enum { BUSY_TICK_MS = 2, IDLE_TICK_MS = 50, FAREWELLS = 3 };
enum {
    BEAT_INTERVAL = G_USEC_PER_SEC / 2,
    REOPEN_INTERVAL = G_USEC_PER_SEC / 5,
    CHIP_SILENCE = 5 * G_USEC_PER_SEC,
};

typedef enum { UNPLUGGED, SILENT, CONNECTED } chip_state;

struct qed_gateway {
    qed_gateway_options options;
    GThread *thread;
    atomic_bool stopping;
    qed_port *port;
    qed_client *client;
    uint32_t chip_id, score_id; // of the request under way, at the chip and at the daemon
    bool probing;
    gint64 probed_at, heard_at;

    GMutex lock; // for the rest
    chip_state state;
    json_t *last_beat;
};

static void enter(qed_gateway *gateway, chip_state state, const char *news)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&gateway->lock);
    if (state != gateway->state && news)
        qed_report_notice(gateway->options.observer, "chip at %s: %s", gateway->options.path, news);
    gateway->state = state;
}

json_t *qed_gateway_describe(qed_gateway *gateway)
{
    static const char *const states[] = {"unplugged", "silent", "connected"};
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&gateway->lock);
    g_autofree char *device = qed_plain_text(gateway->options.path);
    json_t *chip = json_pack("{s:s, s:s}", "device", device, "state", states[gateway->state]);
    json_object_update_new(chip, json_deep_copy(gateway->last_beat));
    return chip;
}

static void beat(const qed_gateway *gateway, bool ready, double reset_after)
{
    Qed__HostStatus status = QED__HOST_STATUS__INIT;
    status.version = QED_PROTOCOL_VERSION;
    status.ready = ready;
    status.reset_after_ms = (uint32_t)(reset_after * 1000);
    g_autoptr(GBytes) bytes = qed_pack(&status.base);
    qed_port_beat(gateway->port, bytes);
}

static void hear_beat(qed_gateway *gateway, GBytes *bytes)
{
    g_autoptr(qed_arena) arena = qed_arena_new();
    const Qed__ChipStatus *status =
        qed_unpack(arena, &qed__chip_status__descriptor, bytes, SIZE_MAX);
    if (!status)
        return;
    gateway->heard_at = g_get_monotonic_time();
    g_mutex_lock(&gateway->lock);
    json_decref(gateway->last_beat);
    gateway->last_beat = qed_describe_chip(status);
    g_mutex_unlock(&gateway->lock);
    enter(gateway, CONNECTED, "connected");
}

static void answer(qed_gateway *gateway, Qed__Reply reply)
{
    reply.id = gateway->chip_id;
    g_autoptr(GBytes) bytes = qed_pack(&reply.base);
    qed_port_send(gateway->port, bytes);
    gateway->score_id = 0;
}

static void refuse(qed_gateway *gateway, Qed__Error__Code code, const char *reason)
{
    Qed__Error refusal = QED__ERROR__INIT;
    refusal.code = code;
    refusal.message = (char *)reason;
    answer(gateway, (Qed__Reply)QED_ENVELOPE(REPLY, ERROR, error, &refusal));
}

static void hear_request(qed_gateway *gateway, GBytes *bytes)
{
    g_autoptr(qed_arena) arena = qed_arena_new();
    Qed__Request *request = qed_unpack(arena, &QED_REQUEST_TYPE, bytes, QED_MAX_REQUEST_BYTES);
    if (gateway->score_id != 0) // no chip asks twice at once
        return;
    gateway->chip_id = request ? request->id : 0;
    if (request && request->body_case == QED__REQUEST__BODY_SCORE)
        gateway->score_id = qed_client_send(gateway->client, request);
    else
        refuse(gateway, QED__ERROR__CODE__MALFORMED,
               "the serial line takes only requests to score");
}

// Closing the old connection cancels what it had asked.
static bool renew_client(qed_gateway *gateway, GError **error)
{
    const qed_client_options options = {.daemon.address = *gateway->options.daemon,
                                        .patience = INFINITY,
                                        .first_patience = INFINITY};
    qed_client_free(gateway->client);
    gateway->client = qed_client_new(&options, error);
    gateway->score_id = 0;
    gateway->probing = false;
    gateway->probed_at = 0;
    return gateway->client != NULL;
}

static bool tend_chip(qed_gateway *gateway, GError **error)
{
    g_auto(qed_port_event) event = {0};
    if (!qed_port_wait(gateway->port, gateway->score_id ? BUSY_TICK_MS : IDLE_TICK_MS, &event,
                       error))
        return false;
    if (event.kind == QED_PORT_BEAT)
        hear_beat(gateway, event.bytes);
    else if (event.kind == QED_PORT_MESSAGE)
        hear_request(gateway, event.bytes);
    else if (g_get_monotonic_time() - gateway->heard_at > CHIP_SILENCE)
        enter(gateway, SILENT, "its heartbeat has stopped");
    return event.kind != QED_PORT_SESSION || renew_client(gateway, error);
}

static void hear_daemon(qed_gateway *gateway, const Qed__Reply *reply)
{
    if (reply->id == gateway->score_id) {
        answer(gateway, *reply);
        return;
    }
    g_autoptr(json_t) status = qed_take_status(reply, NULL);
    const char *state = json_string_value(json_object_get(status, "state"));
    beat(gateway, g_strcmp0(state, "ready") == 0, gateway->options.reset_after);
    gateway->probing = false;
}

static bool tend_daemon(qed_gateway *gateway, GError **error)
{
    if (!gateway->probing && g_get_monotonic_time() - gateway->probed_at >= BEAT_INTERVAL) {
        qed_ask_status(gateway->client);
        gateway->probing = true;
        gateway->probed_at = g_get_monotonic_time();
    }
    g_auto(qed_reply) reply = {0};
    g_autoptr(GError) cause = NULL;
    if (qed_client_receive(gateway->client, 0, &reply, &cause)) {
        if (reply.message)
            hear_daemon(gateway, reply.message);
    } else if (cause->domain == QED_REFUSAL) {
        refuse(gateway, cause->code, cause->message);
    } else {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    return true;
}

static void serve_port(qed_gateway *gateway)
{
    g_autoptr(GError) error = NULL;
    enter(gateway, SILENT, NULL);
    bool sound = renew_client(gateway, &error);
    while (sound && !gateway->stopping)
        sound = tend_chip(gateway, &error) && tend_daemon(gateway, &error);
    // Noise could take a single one.
    for (int i = 0; sound && i < FAREWELLS; i++)
        beat(gateway, false, 0);
    enter(gateway, UNPLUGGED, error ? error->message : NULL);
    g_clear_pointer(&gateway->client, qed_client_free);
    g_clear_pointer(&gateway->port, qed_port_free);
}

static void await_port(qed_gateway *gateway)
{
    const char *path = gateway->options.path;
    for (bool has_complained = false; !gateway->port && !gateway->stopping;) {
        g_usleep(REOPEN_INTERVAL);
        g_autoptr(GError) error = NULL;
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        gateway->port = qed_port_open(path, &error);
        if (error && !has_complained)
            qed_report_notice(gateway->options.observer, "%s; will keep trying", error->message);
        has_complained = true;
    }
}

static void *run(void *data)
{
    qed_gateway *gateway = data;
    do {
        await_port(gateway);
        if (gateway->port)
            serve_port(gateway);
    } while (!gateway->stopping);
    return NULL;
}

qed_gateway *qed_gateway_start(const qed_gateway_options *options, GError **error)
{
    qed_port *port = NULL;
    if (!g_file_test(options->path, G_FILE_TEST_EXISTS))
        qed_report_notice(options->observer, "chip at %s: waiting for the port", options->path);
    else if (!(port = qed_port_open(options->path, error)))
        return NULL;
    qed_gateway *gateway = g_new(qed_gateway, 1);
    *gateway = (qed_gateway){.options = *options, .port = port, .last_beat = json_object()};
    g_mutex_init(&gateway->lock);
    gateway->thread = g_thread_new("gateway", run, gateway);
    return gateway;
}

void qed_gateway_free(qed_gateway *gateway)
{
    gateway->stopping = true;
    g_thread_join(gateway->thread);
    g_mutex_clear(&gateway->lock);
    json_decref(gateway->last_beat);
    g_free(gateway);
}
