#include "host/serial/chip_client.h"

#include "firmware/core/limits.h"
#include "host/net/clock.h"
#include "host/serial/port.h"

enum { TICK_MS = 20, LONGEST_STEP = G_USEC_PER_SEC / 2, MOST_SESSIONS = 5 };
enum { PIECE_BYTES = QED_CHIP_MAX_REQUEST_BYTES / 2 };

struct qed_chip_client {
    char *path;
    double patience;
    qed_port *port;
    uint32_t last_id;
    qed_arena *arena; // of the last reply
};

qed_chip_client *qed_chip_client_new(const char *path, double patience, GError **error)
{
    g_autoptr(qed_chip_client) client = g_new(qed_chip_client, 1);
    *client = (qed_chip_client){g_strdup(path), patience, .port = qed_port_open(path, error)};
    return client->port ? g_steal_pointer(&client) : NULL;
}

void qed_chip_client_free(qed_chip_client *client)
{
    if (!client)
        return;
    qed_port_free(client->port);
    qed_arena_unref(client->arena);
    g_free(client->path);
    g_free(client);
}

static bool check_hope(const qed_chip_client *client, gint64 waited, int sessions, bool beats,
                       GError **error)
{
    if (beats)
        return qed_fail(error, QED_ERROR_NETWORK,
                        "%s is the chip's line to its host; a client needs the other",
                        client->path);
    if (sessions > MOST_SESSIONS)
        return qed_fail(error, QED_ERROR_NETWORK, "the chip at %s restarts whenever it is asked",
                        client->path);
    return (double)waited <= client->patience * G_USEC_PER_SEC ||
           qed_fail(error, QED_ERROR_NETWORK,
                    "no chip answered at %s within %g s; --wait allows it longer", client->path,
                    client->patience);
}

static GBytes *exchange(qed_chip_client *client, GBytes *request, GError **error)
{
    g_auto(qed_port_event) event = {0};
    qed_clock clock = {.real = g_get_monotonic_time()};
    qed_port_send(client->port, request);
    for (int sessions = 0; event.kind != QED_PORT_MESSAGE;) {
        if (!check_hope(client, qed_clock_advance(&clock, LONGEST_STEP), sessions,
                        event.kind == QED_PORT_BEAT, error) ||
            !qed_port_wait(client->port, TICK_MS, &event, error))
            return NULL;
        if (event.kind == QED_PORT_SESSION) {
            sessions++;
            qed_port_send(client->port, request);
        }
    }
    return g_steal_pointer(&event.bytes);
}

const Qed__FromChip *qed_chip_client_ask(qed_chip_client *client, Qed__ToChip request,
                                         Qed__FromChip__BodyCase expected, GError **error)
{
    request.id = ++client->last_id;
    g_autoptr(GBytes) asked = qed_pack(&request.base);
    g_autoptr(GBytes) answered = exchange(client, asked, error);
    if (!answered)
        return NULL;
    qed_arena_unref(client->arena);
    client->arena = qed_arena_new();
    const Qed__FromChip *reply =
        qed_unpack(client->arena, &qed__from_chip__descriptor, answered, SIZE_MAX);
    if (reply && reply->id == request.id && reply->body_case == expected)
        return reply;
    if (reply && reply->body_case == QED__FROM_CHIP__BODY_ERROR) {
        g_autofree char *reason = qed_plain_text(reply->error->message);
        qed_refuse(error, reply->error->code, "the chip refuses: %s", reason);
    } else {
        qed_fail(error, QED_ERROR_NETWORK, "the chip's answer does not fit the request");
    }
    return NULL;
}

static const Qed__ChipStatus *ask_for_status(qed_chip_client *client, Qed__ToChip request,
                                             GError **error)
{
    const Qed__FromChip *reply =
        qed_chip_client_ask(client, request, QED__FROM_CHIP__BODY_STATUS, error);
    return reply ? reply->status : NULL;
}

static const Qed__ChipStatus *current_status(qed_chip_client *client, GError **error)
{
    return ask_for_status(client, QED_TO_CHIP(ASK_STATUS, ask_status, &(Qed__Ask)QED__ASK__INIT),
                          error);
}

json_t *qed_chip_client_status(qed_chip_client *client, GError **error)
{
    const Qed__ChipStatus *status = current_status(client, error);
    return status ? qed_describe_chip(status) : NULL;
}

static bool begin_update(qed_chip_client *client, qed_seal *seal, GError **error)
{
    Qed__UpdateBegin begin = QED__UPDATE_BEGIN__INIT;
    begin.generation = seal->claim.generation;
    begin.size = seal->claim.size;
    begin.digest = (ProtobufCBinaryData){sizeof seal->claim.digest, seal->claim.digest};
    begin.signature = (ProtobufCBinaryData){sizeof seal->signature, seal->signature};
    return ask_for_status(client, QED_TO_CHIP(UPDATE_BEGIN, update_begin, &begin), error);
}

static bool send_pieces(qed_chip_client *client, GBytes *image, const qed_observer *observer,
                        GError **error)
{
    size_t size = 0;
    uint8_t *bytes = (uint8_t *)g_bytes_get_data(image, &size);
    Qed__UpdatePiece piece = QED__UPDATE_PIECE__INIT;
    for (; piece.offset < size; piece.offset += PIECE_BYTES) {
        qed_report_progress(observer, "sending", (double)piece.offset / (double)size,
                            piece.offset / 1024.0, "KiB");
        piece.data =
            (ProtobufCBinaryData){MIN(PIECE_BYTES, size - piece.offset), bytes + piece.offset};
        if (!ask_for_status(client, QED_TO_CHIP(UPDATE_PIECE, update_piece, &piece), error))
            return false;
    }
    return true;
}

json_t *qed_chip_client_update(qed_chip_client *client, const qed_owner *owner, GBytes *image,
                               const qed_observer *observer, GError **error)
{
    const Qed__ChipStatus *status = current_status(client, error);
    qed_seal seal;
    if (!status || !qed_owner_seal(owner, image, status->generation + 1, &seal, error) ||
        !begin_update(client, &seal, error) || !send_pieces(client, image, observer, error))
        return NULL;
    Qed__UpdateEnd end = QED__UPDATE_END__INIT;
    end.generation = seal.claim.generation;
    status = ask_for_status(client, QED_TO_CHIP(UPDATE_END, update_end, &end), error);
    return status ? qed_describe_chip(status) : NULL;
}
