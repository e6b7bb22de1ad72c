#include "host/worker/worker.h"

#include "host/net/bell.h"
#include "host/net/clock.h"
#include "host/net/gate.h"
#include "host/net/results.h"
#include "host/worker/executor.h"
#include "host/worker/fetch.h"
#include "host/worker/introduction.h"

#include <string.h>
#include <unistd.h>

enum {
    MILLISECOND = 1000,
    POLL_MS = 100,
    LONGEST_STEP = 2 * POLL_MS * MILLISECOND,
    FIRST_SILENCE = 5 * G_USEC_PER_SEC, // until the daemon has said how long
    LAST_WORDS_MS = 500,
    QUEUED_STATES = 4,
};

struct qed_worker {
    qed_worker_options options;
    qed_uplink link;
    qed_socket *gate, *inlet;
    qed_arena *arena;
    Qed__Hello *hello;
    qed_outbox outbox;
    qed_bench bench;
    qed_gauge *gauge;
    qed_executor *executor;
    GThreadPool *fetcher;
    GHashTable *assignments; // by route

    qed_clock clock;
    gint64 silence, stall, heard_at, pulse_at;
    unsigned pulse;
    atomic_int stops;
    bool joined, leaving, stuck;
};

static void fetch(void *data, void *context)
{
    g_autoptr(qed_assignment) assignment = data;
    qed_worker *worker = context;
    g_autoptr(GError) failure = NULL;
    if (assignment->cancelled)
        return;
    if (qed_fetch_model(assignment, &worker->options.daemon, worker->options.observer, &failure))
        qed_executor_load(worker->executor, assignment);
    else
        qed_post_loaded(assignment, 0, failure);
}

static bool equip(qed_worker *worker, GError **error)
{
    qed_bench *bench = &worker->bench;
    if ((worker->outbox.bell = qed_bell_new(error)) < 0 ||
        !qed_check_daemon_keys(&bench->daemon, QED_WORKER, error) ||
        !(bench->splitters[false] = qed_splitter_new(false, error)) ||
        !(bench->splitters[true] = qed_splitter_new(true, error)) ||
        !(worker->gauge = qed_gauge_new(bench->compute, error)))
        return false;
    worker->hello =
        qed_introduce(worker->arena, bench->compute, worker->options.memory, worker->gauge);
    worker->executor = qed_executor_new(bench, worker->gauge, worker->outbox.bell);
    worker->fetcher = g_thread_pool_new(fetch, worker, 1, false, NULL);
    if (!qed_uplink_open(&worker->link, &worker->options.daemon, error))
        return false;
    bench->context = worker->link.context;
    return worker->options.daemon.address.transport != QED_TCP ||
           (worker->gate = qed_gate_new(bench->context, error));
}

qed_worker *qed_worker_new(const qed_worker_options *options, GError **error)
{
    g_autoptr(qed_worker) worker = g_new(qed_worker, 1);
    *worker = (qed_worker){
        .options = *options,
        .arena = qed_arena_new(),
        .outbox.letters = g_async_queue_new_full((GDestroyNotify)qed_letter_free),
        .bench = {.compute = options->compute, .daemon = options->daemon},
        .assignments =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)qed_assignment_unref),
        .silence = FIRST_SILENCE,
        .stall = G_MAXINT64,
    };
    return equip(worker, error) ? g_steal_pointer(&worker) : NULL;
}

static gboolean unload(G_GNUC_UNUSED void *route, void *assignment, void *worker)
{
    qed_executor_unload(((qed_worker *)worker)->executor, assignment);
    return true;
}

bool qed_worker_free(qed_worker *worker)
{
    if (!worker || worker->stuck)
        return !worker;
    g_hash_table_foreach_remove(worker->assignments, unload, worker);
    if (worker->fetcher)
        g_thread_pool_free(worker->fetcher, false, true);
    qed_executor_free(worker->executor);
    qed_gauge_free(worker->gauge);
    qed_splitter_free(worker->bench.splitters[false]);
    qed_splitter_free(worker->bench.splitters[true]);
    qed_socket_free(worker->inlet);
    qed_socket_free(worker->gate);
    qed_uplink_clear(&worker->link);
    g_hash_table_unref(worker->assignments);
    g_async_queue_unref(worker->outbox.letters);
    close(worker->outbox.bell);
    qed_arena_unref(worker->arena);
    g_free(worker);
    return true;
}

void qed_worker_stop(qed_worker *worker)
{
    worker->stops++;
    qed_bell_ring(worker->outbox.bell);
}

static void tell(qed_worker *worker, const Qed__FromWorker *message)
{
    qed_send_message(worker->link.socket, NULL, &message->base);
}

// On TCP it is always encrypted, and so may be open to other machines.
static qed_address inlet_address(const qed_worker *worker, uint32_t *inlet)
{
    const qed_address *daemon = &worker->options.daemon.address;
    if (daemon->transport != QED_TCP)
        return qed_inlet_address(daemon, "", *inlet = g_random_int());
    const char *anywhere = strchr(daemon->place, ':') ? "::" : "0.0.0.0";
    return qed_inlet_address(daemon, anywhere, worker->options.inlet_port);
}

// It is opened once the daemon is known to be there, as its path may lie in the daemon's folder.
static bool open_inlet(qed_worker *worker, GError **error)
{
    qed_address address = inlet_address(worker, &worker->hello->inlet);
    if (!(worker->inlet = qed_socket_new(worker->link.context, ZMQ_PULL, QED_MAX_FRAME, error)))
        return false;
    qed_socket_set(worker->inlet, ZMQ_RCVHWM, QUEUED_STATES);
    if (!qed_socket_bind(worker->inlet, &address, &worker->options.daemon.keys, "stages", error))
        return false;
    if (address.transport == QED_TCP)
        worker->hello->inlet = address.port;
    return true;
}

// A daemon answers a stranger's heartbeat with a welcome.
static void knock(qed_worker *worker)
{
    Qed__Signal signal = QED__SIGNAL__INIT;
    tell(worker, &(Qed__FromWorker)QED_ENVELOPE(FROM_WORKER, HEARTBEAT, heartbeat, &signal));
}

static bool start_afresh(qed_worker *worker, const char *reason, GError **error)
{
    if (worker->joined && !worker->leaving)
        qed_report_notice(worker->options.observer, "lost the daemon (%s); connecting again",
                          reason);
    g_hash_table_foreach_remove(worker->assignments, unload, worker);
    // A fixed port could not be bound again at once. No batch that lingers there has a route.
    if (!worker->options.inlet_port)
        qed_socket_free(g_steal_pointer(&worker->inlet));
    worker->joined = false;
    worker->heard_at = worker->clock.now;
    if (!qed_uplink_renew(&worker->link, error))
        return false;
    if (!worker->leaving)
        knock(worker);
    return true;
}

static bool join(qed_worker *worker, const Qed__Welcome *welcome, GError **error)
{
    if (worker->joined)
        return start_afresh(worker, "it has forgotten this worker", error);
    if (!worker->inlet && !open_inlet(worker, error))
        return false;
    worker->joined = worker->link.heard = true;
    worker->silence = (gint64)welcome->silence_ms * MILLISECOND;
    worker->stall = (gint64)welcome->stall_ms * MILLISECOND;
    tell(worker, &(Qed__FromWorker)QED_ENVELOPE(FROM_WORKER, HELLO, hello, worker->hello));
    if (worker->options.daemon.address.transport != QED_IN_PROCESS)
        qed_report_notice(worker->options.observer, "device %u joined the daemon at %s",
                          worker->hello->device_index,
                          qed_show_address(&worker->options.daemon.address).text);
    return true;
}

static void drop_route(qed_worker *worker, uint32_t route)
{
    qed_assignment *assignment = g_hash_table_lookup(worker->assignments, GUINT_TO_POINTER(route));
    if (assignment && unload(NULL, assignment, worker))
        g_hash_table_remove(worker->assignments, GUINT_TO_POINTER(route));
}

static void take_route(qed_worker *worker, const Qed__Load *load, qed_arena *arena)
{
    drop_route(worker, load->route);
    qed_assignment *assignment = qed_assignment_new(load, arena, worker->outbox);
    g_hash_table_insert(worker->assignments, GUINT_TO_POINTER(load->route), assignment);
    g_thread_pool_push(worker->fetcher, qed_assignment_ref(assignment), NULL);
}

static void take_batch(qed_worker *worker, const Qed__Batch *batch, qed_arena *arena, GBytes *state)
{
    qed_assignment *assignment =
        g_hash_table_lookup(worker->assignments, GUINT_TO_POINTER(batch->route));
    bool sound = assignment && batch->n_pretokenized == batch->n_segments;
    for (size_t i = 0; sound && i < batch->n_segments; i++)
        sound = !qed_segment_fault(batch->segments[i]);
    if (sound)
        qed_executor_run(worker->executor, assignment, batch, arena, state);
}

static bool obey(qed_worker *worker, const qed_packet *packet, GError **error)
{
    g_autoptr(qed_arena) arena = qed_arena_new();
    const Qed__ToWorker *order =
        qed_unpack(arena, &QED_TO_WORKER_TYPE, packet->frames[0], SIZE_MAX);
    worker->heard_at = worker->clock.now;
    if (!order || (!worker->joined && order->body_case == QED__TO_WORKER__BODY_LOAD))
        return qed_fail(error, QED_ERROR_NETWORK, "%s is not a daemon's address for workers",
                        qed_show_address(&worker->options.daemon.address).text);
    switch (order->body_case) {
    case QED__TO_WORKER__BODY_WELCOME:
        return join(worker, order->welcome, error);
    case QED__TO_WORKER__BODY_DISMISS:
        return start_afresh(worker, "dismissed", error);
    case QED__TO_WORKER__BODY_REFUSE: {
        g_autofree char *reason = qed_plain_text(order->refuse->text);
        return qed_fail(error, QED_ERROR_NETWORK, "the daemon refuses this worker: %s", reason);
    }
    case QED__TO_WORKER__BODY_HEARTBEAT:
        knock(worker);
        break;
    case QED__TO_WORKER__BODY_LOAD:
        take_route(worker, order->load, arena);
        break;
    case QED__TO_WORKER__BODY_UNLOAD:
        drop_route(worker, order->unload->route);
        break;
    case QED__TO_WORKER__BODY_BATCH:
        take_batch(worker, order->batch, arena, NULL);
        break;
    default:
        break;
    }
    return true;
}

static qed_socket *inlet_with_room(const qed_worker *worker)
{
    return qed_executor_queued_states(worker->executor) < QUEUED_STATES ? worker->inlet : NULL;
}

static void take_activations(qed_worker *worker)
{
    g_auto(qed_packet) packet = {0};
    while (inlet_with_room(worker) && qed_receive(worker->inlet, &packet, NULL)) {
        g_autoptr(qed_arena) arena = qed_arena_new();
        const Qed__ToWorker *message =
            qed_unpack(arena, &QED_TO_WORKER_TYPE, packet.frames[0], QED_MAX_FRAME);
        if (message && message->body_case == QED__TO_WORKER__BODY_BATCH && packet.count == 2)
            take_batch(worker, message->batch, arena, packet.frames[1]);
    }
}

static gboolean follows(G_GNUC_UNUSED void *route, void *assignment, void *key)
{
    const Qed__Part *part = ((qed_assignment *)assignment)->load->part;
    return part && strcmp(part->previous_key, key) == 0;
}

static bool admits(void *worker, G_GNUC_UNUSED const char *domain, const char *key)
{
    return g_hash_table_find(((qed_worker *)worker)->assignments, follows, (void *)key) != NULL;
}

static void send_letters(qed_worker *worker)
{
    for (qed_letter *letter; (letter = g_async_queue_try_pop(worker->outbox.letters));) {
        if (!letter->about->cancelled)
            qed_send(worker->link.socket, &letter->bytes, 1);
        qed_letter_free(letter);
    }
}

static bool check_daemon(qed_worker *worker, GError **error)
{
    const gint64 quiet = worker->clock.now - worker->heard_at;
    if (quiet > worker->silence)
        return start_afresh(worker, "no heartbeat", error);
    // A daemon that has restarted then says so at once.
    if (worker->joined && quiet > worker->silence / 4)
        knock(worker);
    return qed_uplink_check(&worker->link, error);
}

static bool check_device(qed_worker *worker, GError **error)
{
    const GError *failure = qed_executor_failure(worker->executor);
    if (failure) {
        g_propagate_error(error, g_error_copy(failure));
        return false;
    }
    const unsigned pulse = worker->bench.pulse;
    if (pulse % 2 == 0 || pulse != worker->pulse)
        worker->pulse_at = worker->clock.now;
    worker->pulse = pulse;
    worker->stuck = worker->clock.now - worker->pulse_at > worker->stall;
    return !worker->stuck ||
           qed_device_fail(error, QED_DEVICE_FAULT, "device %u (%s) has hung on a batch for %g s",
                           worker->hello->device_index, worker->hello->device,
                           (double)worker->stall / G_USEC_PER_SEC);
}

static bool take_turn(qed_worker *worker, GError **error)
{
    qed_socket *sockets[] = {worker->link.socket, inlet_with_room(worker), worker->gate};
    if (qed_wait_for(sockets, G_N_ELEMENTS(sockets), worker->outbox.bell, POLL_MS))
        qed_bell_silence(worker->outbox.bell);
    qed_clock_advance(&worker->clock, LONGEST_STEP);
    send_letters(worker);
    g_auto(qed_packet) packet = {0};
    while (qed_receive(worker->link.socket, &packet, NULL))
        if (!obey(worker, &packet, error))
            return false;
    qed_gate_serve(worker->gate, admits, worker);
    take_activations(worker);
    return check_daemon(worker, error) && check_device(worker, error);
}

static void report_fault(qed_worker *worker, const GError *failure)
{
    Qed__Reason reason = QED__REASON__INIT;
    reason.text = failure->message;
    if (!worker->joined || !worker->link.socket)
        return;
    qed_socket_set(worker->link.socket, ZMQ_LINGER, LAST_WORDS_MS);
    tell(worker, &(Qed__FromWorker)QED_ENVELOPE(FROM_WORKER, FAULT, fault, &reason));
}

static void ask_to_leave(qed_worker *worker)
{
    Qed__Signal signal = QED__SIGNAL__INIT;
    tell(worker, &(Qed__FromWorker)QED_ENVELOPE(FROM_WORKER, LEAVE, leave, &signal));
    worker->leaving = true;
}

bool qed_worker_run(qed_worker *worker, GError **error)
{
    knock(worker);
    while (worker->stops == 0 || (worker->stops == 1 && worker->joined)) {
        if (worker->stops > 0 && !worker->leaving)
            ask_to_leave(worker);
        GError *failure = NULL;
        if (!take_turn(worker, &failure)) {
            report_fault(worker, failure);
            g_propagate_error(error, failure);
            return false;
        }
        if (worker->options.alive)
            worker->options.alive();
    }
    return true;
}
