#include "host/daemon/mailroom.h"

#include "host/daemon/admission.h"
#include "host/daemon/dispatch.h"
#include "host/daemon/status.h"

enum { CLIENT_MESSAGES_A_TURN = 64, WORKER_MESSAGES_A_TURN = 1024, MOST_AWAITED = 4096 };
enum { PEER, BODY, FRAMES };

static bool check_version(uint32_t version, GError **error)
{
    return version == QED_PROTOCOL_VERSION ||
           qed_refuse(error, QED__ERROR__CODE__WRONG_VERSION,
                      "the message is of protocol version %u, but this daemon speaks version %d",
                      version, QED_PROTOCOL_VERSION);
}

static void answer_ping(qed_daemon *daemon, GBytes *peer, const Qed__Request *request)
{
    Qed__Pong pong = QED__PONG__INIT;
    pong.unknown = request->ping->awaited; // filtered in place
    for (size_t i = 0; i < request->ping->n_awaited; i++)
        if (!qed_requests_hold(daemon, peer, request->ping->awaited[i]))
            pong.unknown[pong.n_unknown++] = request->ping->awaited[i];
    qed_send_reply(daemon, peer, request->id, (Qed__Reply)QED_ENVELOPE(REPLY, PONG, pong, &pong));
}

static void answer_status(qed_daemon *daemon, GBytes *peer, uint32_t id)
{
    g_autoptr(json_t) json = qed_daemon_status(daemon);
    g_autofree char *text = json_dumps(json, JSON_REAL_PRECISION(9));
    Qed__Status status = QED__STATUS__INIT;
    status.json = text;
    qed_send_reply(daemon, peer, id, (Qed__Reply)QED_ENVELOPE(REPLY, STATUS, status, &status));
}

static bool serve(qed_daemon *daemon, const Qed__Request *request, qed_order *order, GError **error)
{
    switch (request->body_case) {
    case QED__REQUEST__BODY_SCORE:
        if (request->id == 0)
            return qed_refuse(error, QED__ERROR__CODE__MALFORMED, "the request has no id");
        order->score = request->score;
        // A client that is unsure may send it twice. It gets one answer.
        return qed_requests_hold(daemon, order->peer, order->id) || qed_admit(daemon, order, error);
    case QED__REQUEST__BODY_CANCEL:
        qed_request_cancel(daemon, order->peer, order->id);
        return true;
    case QED__REQUEST__BODY_PING:
        if (request->ping->n_awaited > MOST_AWAITED)
            return qed_refuse(error, QED__ERROR__CODE__TOO_LARGE, "a ping may name %d requests",
                              MOST_AWAITED);
        answer_ping(daemon, order->peer, request);
        return true;
    case QED__REQUEST__BODY_ASK_STATUS:
        answer_status(daemon, order->peer, order->id);
        return true;
    default:
        return qed_refuse(error, QED__ERROR__CODE__MALFORMED,
                          "the request is of no kind that this daemon knows");
    }
}

static bool read_request(qed_daemon *daemon, const qed_packet *packet, qed_order *order,
                         GError **error)
{
    if (packet->count != FRAMES)
        return qed_refuse(error, QED__ERROR__CODE__MALFORMED,
                          "a request is one frame from a DEALER socket");
    order->bytes = g_bytes_get_size(packet->frames[BODY]);
    const Qed__Request *request = qed_unpack(order->arena, &QED_REQUEST_TYPE, packet->frames[BODY],
                                             (size_t)2 * QED_MAX_CLIENT_FRAME);
    order->id = request ? request->id : 0;
    if (order->bytes > QED_MAX_REQUEST_BYTES)
        return qed_refuse(error, QED__ERROR__CODE__TOO_LARGE, "a request may be %d MiB",
                          QED_MAX_REQUEST_BYTES / QED_MIB);
    if (!request)
        return qed_refuse(error, QED__ERROR__CODE__MALFORMED,
                          "the message is not a Request of scoring.proto");
    // Unknown fields take more memory than their bytes on the wire.
    order->bytes = MAX(order->bytes, qed_arena_used(order->arena) / 4);
    return check_version(request->version, error) && serve(daemon, request, order, error);
}

static void hear_client(qed_daemon *daemon, const qed_packet *packet)
{
    g_autoptr(qed_arena) arena = qed_arena_new();
    g_autoptr(GError) refusal = NULL;
    qed_order order = {.peer = packet->frames[PEER], .arena = arena};
    if (read_request(daemon, packet, &order, &refusal))
        return;
    if (refusal->domain == QED_REFUSAL && refusal->code <= QED__ERROR__CODE__TOO_LARGE)
        daemon->tally.counts[QED_COUNT_BAD_MESSAGES]++;
    qed_send_refusal(daemon, order.peer, order.id, refusal);
}

static void tell(const qed_daemon *daemon, GBytes *peer, const Qed__ToWorker *message)
{
    qed_send_message(daemon->listeners.workers, peer, &message->base);
}

static void send_chunk(const qed_daemon *daemon, GBytes *peer, const Qed__Fetch *fetch)
{
    g_autoptr(GBytes) data = NULL;
    for (unsigned i = 0; !data && i < daemon->served->len; i++)
        data = qed_served_read(daemon->served->pdata[i], fetch->sha256, fetch->offset);
    Qed__Chunk chunk = QED__CHUNK__INIT;
    chunk.offset = fetch->offset;
    if (data)
        chunk.data.data = (uint8_t *)g_bytes_get_data(data, &chunk.data.len);
    tell(daemon, peer, &(Qed__ToWorker)QED_ENVELOPE(TO_WORKER, CHUNK, chunk, &chunk));
}

static void welcome(const qed_daemon *daemon, GBytes *peer)
{
    Qed__Welcome welcome = QED__WELCOME__INIT;
    welcome.silence_ms = (uint32_t)(1000 * daemon->options.worker_timeout);
    welcome.stall_ms = (uint32_t)(1000 * daemon->options.batch_timeout);
    tell(daemon, peer, &(Qed__ToWorker)QED_ENVELOPE(TO_WORKER, WELCOME, welcome, &welcome));
}

static void hear_hand(qed_daemon *daemon, qed_hand *hand, const Qed__FromWorker *message,
                      qed_arena *arena)
{
    hand->heard_at = daemon->clock.now;
    if (message->body_case == QED__FROM_WORKER__BODY_ANSWER) {
        qed_take_answer(daemon, hand, message->answer, arena);
    } else if (message->body_case == QED__FROM_WORKER__BODY_LOADED) {
        qed_route_note_loaded(daemon, hand, message->loaded);
    } else if (message->body_case == QED__FROM_WORKER__BODY_FAULT) {
        qed_hand_lose(hand, QED_MET_CRASH, message->fault->text);
    } else if (message->body_case == QED__FROM_WORKER__BODY_LEAVE) {
        hand->leaving = daemon->plan_is_stale = true;
    }
}

static bool read_worker(qed_daemon *daemon, const qed_packet *packet, const qed_origin *origin,
                        GError **error)
{
    GBytes *peer = packet->frames[PEER];
    g_autoptr(qed_arena) arena = qed_arena_new();
    const Qed__FromWorker *message =
        packet->count == FRAMES
            ? qed_unpack(arena, &QED_FROM_WORKER_TYPE, packet->frames[BODY], QED_MAX_FRAME)
            : NULL;
    if (!message)
        return qed_fail(error, QED_ERROR_INPUT, "the message is not a FromWorker of workers.proto");
    if (!check_version(message->version, error))
        return false;
    qed_hand *hand = g_hash_table_lookup(daemon->hands_by_peer, peer);
    if (message->body_case == QED__FROM_WORKER__BODY_FETCH)
        send_chunk(daemon, peer, message->fetch);
    else if (hand)
        hear_hand(daemon, hand, message, arena);
    else if (message->body_case == QED__FROM_WORKER__BODY_HELLO)
        return qed_hand_join(daemon, peer, origin, message->hello, arena, error);
    else
        welcome(daemon, peer);
    return true;
}

static void hear_worker(qed_daemon *daemon, const qed_packet *packet, const qed_origin *origin)
{
    g_autoptr(GError) fault = NULL;
    if (read_worker(daemon, packet, origin, &fault))
        return;
    daemon->tally.counts[QED_COUNT_BAD_MESSAGES]++;
    Qed__Reason reason = QED__REASON__INIT;
    reason.text = fault->message;
    tell(daemon, packet->frames[PEER],
         &(Qed__ToWorker)QED_ENVELOPE(TO_WORKER, REFUSE, refuse, &reason));
}

void qed_read_mail(qed_daemon *daemon)
{
    qed_listeners *listeners = &daemon->listeners;
    g_auto(qed_packet) packet = {0};
    qed_origin origin;
    for (int i = 0; i < WORKER_MESSAGES_A_TURN && qed_receive(listeners->workers, &packet, &origin);
         i++)
        hear_worker(daemon, &packet, &origin);
    for (int i = 0; i < CLIENT_MESSAGES_A_TURN && qed_receive(listeners->clients, &packet, NULL);
         i++)
        hear_client(daemon, &packet);
}
