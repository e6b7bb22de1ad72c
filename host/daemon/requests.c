#include "host/daemon/requests.h"

#include "host/daemon/combine.h"

enum {
    SMALL_REQUEST_BYTES = 2048,
    SEGMENT_COST = 12, // its special tokens, as bytes of text
    SHARED_FOR = 60 * G_USEC_PER_SEC,
    CHECK_CALLER_AFTER = G_USEC_PER_SEC / 2,
};

// No blame that is gathered in company reaches the last of these, even with one more crash.
enum { SILENCE_BLAME = 1, CRASH_BLAME = 3, ISOLATING_BLAME = 2, FAILING_BLAME = 8 };

typedef struct {
    GBytes *peer;
    GHashTable *requests; // by id
    size_t segments;
    gint64 replied_at;
} caller;

struct qed_request {
    qed_order order;
    caller *from;   // NULL once it is closed
    unsigned holds; // being open is one, and so is each lent piece
    size_t count, unanswered;
    gint64 arrived_at, arrived_real, deadline;
    qed_piece pieces[]; // [segment][member]
};

static void release(qed_request *request)
{
    if (--request->holds > 0)
        return;
    for (size_t i = 0; i < request->count; i++)
        qed_arena_unref(request->pieces[i].result_arena);
    for (size_t i = 0; i < request->order.served_count; i++)
        request->order.served[i]->requests--;
    qed_ensemble_clear(&request->order.ensemble);
    qed_arena_unref(request->order.arena);
    g_bytes_unref(request->order.peer);
    g_free(request);
}

static void close_request(qed_daemon *daemon, qed_request *request)
{
    caller *from = g_steal_pointer(&request->from);
    for (size_t i = 0; request->unanswered > 0 && i < request->count; i++)
        qed_queue_remove(request->pieces[i].unit->queue, &request->pieces[i].ticket);
    daemon->open_requests--;
    daemon->open_bytes -= request->order.bytes;
    daemon->open_segments -= request->order.score->n_segments;
    from->segments -= request->order.score->n_segments;
    g_hash_table_remove(from->requests, GUINT_TO_POINTER(request->order.id));
    if (g_hash_table_size(from->requests) == 0) {
        g_hash_table_remove(daemon->callers, from->peer);
        g_hash_table_unref(from->requests);
        g_bytes_unref(from->peer);
        g_free(from);
    }
    release(request);
}

static void drop_caller(qed_daemon *daemon, const caller *gone)
{
    g_autoptr(GList) requests = g_hash_table_get_values(gone->requests);
    for (const GList *each = requests; each; each = each->next)
        close_request(daemon, each->data);
    daemon->tally.counts[QED_COUNT_CLIENTS_LOST]++;
}

// A reply that finds no room is lost, and a ping then tells the client so.
void qed_send_reply(qed_daemon *daemon, GBytes *peer, uint32_t id, Qed__Reply reply)
{
    reply.id = id;
    const qed_sending outcome = qed_send_message(daemon->listeners.clients, peer, &reply.base);
    caller *to = g_hash_table_lookup(daemon->callers, peer);
    if (to && outcome == QED_PEER_GONE)
        drop_caller(daemon, to);
    else if (to)
        to->replied_at = daemon->clock.now;
}

void qed_send_refusal(qed_daemon *daemon, GBytes *peer, uint32_t id, const GError *refusal)
{
    g_autofree char *text = qed_plain_text(refusal->message);
    Qed__Error message = QED__ERROR__INIT;
    message.code = refusal->domain == QED_REFUSAL ? refusal->code : QED__ERROR__CODE__INVALID;
    message.message = text;
    daemon->tally.refusals[message.code]++;
    qed_send_reply(daemon, peer, id, (Qed__Reply)QED_ENVELOPE(REPLY, ERROR, error, &message));
}

static void refuse(qed_daemon *daemon, qed_request *request, Qed__Error__Code code,
                   const char *reason)
{
    g_autoptr(GError) refusal = g_error_new_literal(QED_REFUSAL, (int)code, reason);
    request->holds++;
    close_request(daemon, request);
    qed_send_refusal(daemon, request->order.peer, request->order.id, refusal);
    release(request);
}

static void note_latency(qed_daemon *daemon, const qed_request *request)
{
    const gint64 taken = daemon->clock.real - request->arrived_real;
    const unsigned bucket = taken <= 1000 ? 0 : g_bit_storage((taken - 1) / 1000);
    daemon->tally.latencies[MIN(bucket, QED_LATENCY_BUCKETS - 1)]++;
    daemon->tally.latency_sum += (double)taken / G_USEC_PER_SEC;
}

static void append_part(GString *joined, const char *part)
{
    if (joined->len > 0)
        g_string_append_c(joined, '+');
    g_string_append(joined, part);
}

static void answer(qed_daemon *daemon, qed_request *request)
{
    const qed_order *order = &request->order;
    const size_t members = order->ensemble.members->len;
    g_autoptr(qed_arena) arena = qed_arena_new();
    g_autoptr(GString) fingerprint = g_string_new(NULL);
    g_autofree char *precision = qed_name_precision(order->served, order->served_count);
    for (size_t i = 0; i < order->served_count; i++)
        append_part(fingerprint, order->served[i]->fingerprint);
    Qed__Scores scores = QED__SCORES__INIT;
    scores.model = order->ensemble.name->str;
    scores.precision = precision;
    scores.fingerprint = fingerprint->str;
    scores.n_results = order->score->n_segments;
    scores.results = qed_arena_array(arena, Qed__Result *, scores.n_results);
    const Qed__Result **parts = qed_arena_array(arena, const Qed__Result *, members);
    for (size_t i = 0; i < scores.n_results; i++) {
        for (size_t m = 0; m < members; m++)
            parts[m] = request->pieces[i * members + m].result;
        scores.results[i] =
            qed_combine_results(arena, &order->ensemble, order->score->segments[i], parts);
    }
    daemon->tally.counts[QED_COUNT_REQUESTS]++;
    daemon->tally.counts[QED_COUNT_SEGMENTS] += scores.n_results;
    note_latency(daemon, request);
    request->holds++;
    close_request(daemon, request);
    qed_send_reply(daemon, order->peer, order->id,
                   (Qed__Reply)QED_ENVELOPE(REPLY, SCORES, scores, &scores));
    release(request);
}

static qed_request *find(const qed_daemon *daemon, GBytes *peer, uint32_t id)
{
    const caller *from = g_hash_table_lookup(daemon->callers, peer);
    return from ? g_hash_table_lookup(from->requests, GUINT_TO_POINTER(id)) : NULL;
}

bool qed_requests_hold(const qed_daemon *daemon, GBytes *peer, uint32_t id)
{
    return find(daemon, peer, id) != NULL;
}

size_t qed_segments_held_for(const qed_daemon *daemon, GBytes *peer)
{
    const caller *from = g_hash_table_lookup(daemon->callers, peer);
    return from ? from->segments : 0;
}

bool qed_is_small_order(const qed_daemon *daemon, const qed_order *order)
{
    return order->bytes + SEGMENT_COST * order->score->n_segments <= SMALL_REQUEST_BYTES &&
           !g_hash_table_contains(daemon->callers, order->peer);
}

static caller *caller_of(qed_daemon *daemon, GBytes *peer)
{
    caller *from = g_hash_table_lookup(daemon->callers, peer);
    if (from)
        return from;
    from = g_new(caller, 1);
    *from = (caller){g_bytes_ref(peer), g_hash_table_new(NULL, NULL), 0, daemon->clock.now};
    g_hash_table_insert(daemon->callers, from->peer, from);
    return from;
}

static void note_sharing(qed_daemon *daemon, GBytes *peer)
{
    if (daemon->last_caller && !g_bytes_equal(daemon->last_caller, peer))
        daemon->shared_until = daemon->clock.now + SHARED_FOR;
    g_bytes_unref(daemon->last_caller);
    daemon->last_caller = g_bytes_ref(peer);
}

static void queue_pieces(qed_request *request, const void *owner)
{
    const qed_order *order = &request->order;
    qed_piece *piece = request->pieces;
    for (size_t i = 0; i < order->score->n_segments; i++) {
        const Qed__Segment *segment = order->score->segments[i];
        const qed_ticket ticket = {.cost = SEGMENT_COST + segment->src.len + segment->mt.len,
                                   .owner = owner};
        for (size_t s = 0; s < order->served_count; s++)
            for (unsigned u = 0; u < order->served[s]->units->len; u++, piece++) {
                *piece = (qed_piece){ticket, request, order->served[s]->units->pdata[u],
                                     .segment = segment};
                qed_queue_push(piece->unit->queue, &piece->ticket);
            }
    }
}

void qed_request_open(qed_daemon *daemon, qed_order *order)
{
    const size_t segments = order->score->n_segments;
    const size_t count = segments * order->ensemble.members->len;
    const bool is_small = qed_is_small_order(daemon, order);
    const gint64 real = daemon->clock.real, allowed = 1000 * (gint64)order->score->deadline_ms;
    qed_request *request = g_malloc(sizeof *request + count * sizeof(qed_piece));
    *request = (qed_request){*order,
                             caller_of(daemon, order->peer),
                             .holds = 1,
                             .count = count,
                             .unanswered = count,
                             .arrived_at = daemon->clock.now,
                             .arrived_real = real,
                             .deadline = allowed ? real + allowed : G_MAXINT64};
    order->ensemble = (qed_ensemble){0};
    g_bytes_ref(order->peer);
    qed_arena_ref(order->arena);
    for (size_t i = 0; i < order->served_count; i++)
        order->served[i]->requests++;
    g_hash_table_insert(request->from->requests, GUINT_TO_POINTER(order->id), request);
    request->from->segments += segments;
    daemon->open_requests++;
    daemon->open_segments += segments;
    daemon->open_bytes += order->bytes;
    daemon->next_deadline = MIN(daemon->next_deadline, request->deadline);
    if (count == 0) {
        answer(daemon, request);
        return;
    }
    note_sharing(daemon, order->peer);
    queue_pieces(request, is_small ? NULL : request->from);
}

void qed_request_cancel(qed_daemon *daemon, GBytes *peer, uint32_t id)
{
    qed_request *request = find(daemon, peer, id);
    if (request)
        refuse(daemon, request, QED__ERROR__CODE__CANCELLED, "the request was cancelled");
}

static void hold(G_GNUC_UNUSED void *id, void *request, void *all)
{
    ((qed_request *)request)->holds++;
    g_ptr_array_add(all, request);
}

static void hold_callers(G_GNUC_UNUSED void *peer, void *from, void *all)
{
    g_hash_table_foreach(((caller *)from)->requests, hold, all);
}

// A visit may close any request.
static void visit_open(qed_daemon *daemon, void (*visit)(qed_daemon *, qed_request *))
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)release);
    g_hash_table_foreach(daemon->callers, hold_callers, all);
    for (unsigned i = 0; i < all->len; i++)
        if (((qed_request *)all->pdata[i])->from)
            visit(daemon, all->pdata[i]);
}

static void expire(qed_daemon *daemon, qed_request *request)
{
    if (request->deadline <= daemon->clock.real)
        refuse(daemon, request, QED__ERROR__CODE__DEADLINE, "the request's deadline has passed");
    else
        daemon->next_deadline = MIN(daemon->next_deadline, request->deadline);
}

void qed_requests_expire(qed_daemon *daemon)
{
    if (daemon->clock.real < daemon->next_deadline)
        return;
    daemon->next_deadline = G_MAXINT64;
    visit_open(daemon, expire);
}

static bool has_older_version(const qed_daemon *daemon, const qed_served *served)
{
    for (unsigned i = 0; daemon->served->pdata[i] != served; i++)
        if (g_str_equal(((const qed_served *)daemon->served->pdata[i])->argument, served->argument))
            return true;
    return false;
}

// A unit for which the request has waited too long, or NULL. An older version will leave it room.
static const qed_unit *find_hopeless(const qed_daemon *daemon, const qed_request *request)
{
    const gint64 since = daemon->clock.now - qed_microseconds(daemon->options.patience);
    for (unsigned m = 0; m < request->order.ensemble.members->len; m++) {
        const qed_unit *unit = request->pieces[m].unit;
        const bool is_late = daemon->ready && MAX(unit->problem_since, request->arrived_at) < since;
        if (unit->problem && (is_late || daemon->draining) &&
            !has_older_version(daemon, unit->served))
            return unit;
    }
    return NULL;
}

static void tend(qed_daemon *daemon, qed_request *request)
{
    const qed_unit *unit = find_hopeless(daemon, request);
    if (unit) {
        g_autofree char *reason =
            g_strdup_printf("%s cannot run: %s", unit->served->model->name, unit->problem);
        refuse(daemon, request,
               daemon->draining ? QED__ERROR__CODE__STOPPING : QED__ERROR__CODE__UNAVAILABLE,
               reason);
    } else if (daemon->clock.now - request->from->replied_at > CHECK_CALLER_AFTER) {
        // Sending is the only way to learn that a client has gone.
        Qed__Pong pong = QED__PONG__INIT;
        qed_send_reply(daemon, request->order.peer, 0,
                       (Qed__Reply)QED_ENVELOPE(REPLY, PONG, pong, &pong));
    }
}

void qed_requests_tend(qed_daemon *daemon)
{
    visit_open(daemon, tend);
}

static void refuse_for_stop(qed_daemon *daemon, qed_request *request)
{
    refuse(daemon, request, QED__ERROR__CODE__STOPPING, "the daemon has stopped");
}

void qed_requests_refuse_all(qed_daemon *daemon)
{
    visit_open(daemon, refuse_for_stop);
}

void qed_piece_lend(qed_piece *piece)
{
    piece->request->holds++;
}

bool qed_piece_is_pretokenized(const qed_piece *piece)
{
    return piece->request->order.score->pretokenized;
}

void qed_piece_answer(qed_daemon *daemon, qed_piece *piece, const Qed__Result *result,
                      qed_arena *arena)
{
    qed_request *request = piece->request;
    piece->result = result;
    piece->result_arena = qed_arena_ref(arena);
    if (--request->unanswered == 0 && request->from)
        answer(daemon, request);
    release(request);
}

static void fail(qed_daemon *daemon, qed_piece *piece, qed_mishap mishap)
{
    g_autoptr(qed_arena) arena = qed_arena_new();
    const char *reason = mishap == QED_MET_NAN
                             ? "the model's result for this segment is not a number"
                             : "this segment has brought down each worker that tried it";
    daemon->tally.counts[QED_COUNT_FAILED]++;
    qed_report_notice(daemon->options.observer, "gave up on a segment: %s", reason);
    qed_piece_answer(daemon, piece, qed_failed_result(arena, reason), arena);
}

void qed_piece_retry(qed_daemon *daemon, qed_piece *piece, qed_mishap mishap)
{
    piece->blame += mishap == QED_BLAMELESS     ? 0
                    : mishap == QED_MET_SILENCE ? SILENCE_BLAME
                                                : CRASH_BLAME;
    if (piece->blame >= FAILING_BLAME) {
        fail(daemon, piece, mishap);
        return;
    }
    if (piece->request->from) {
        daemon->tally.counts[QED_COUNT_RETRIED]++;
        (piece->blame >= ISOLATING_BLAME ? qed_queue_isolate : qed_queue_return)(piece->unit->queue,
                                                                                 &piece->ticket);
    }
    release(piece->request);
}
