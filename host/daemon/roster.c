#include "host/daemon/roster.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum { MOST_HANDS = 4096, MOST_GAIN = 8 };
static const gint64 FIRST_PENALTY = 10 * G_TIME_SPAN_SECOND, LONGEST_PENALTY = G_TIME_SPAN_HOUR;

static bool is_sound(const Qed__Hello *hello)
{
    bool sound = hello->n_offers > 0 && isfinite(hello->gflops) && hello->gflops > 0 &&
                 hello->batch_tokens >= QED_LEAST_BATCH_TOKENS &&
                 hello->batch_tokens <= QED_MOST_BATCH_TOKENS && hello->memory <= G_MAXINT64;
    for (size_t i = 0; i < hello->n_offers; i++)
        sound = sound && hello->offers[i]->gain >= -MOST_GAIN &&
                hello->offers[i]->gain <= MOST_GAIN &&
                hello->offers[i]->weight_bytes <= sizeof(float);
    return sound;
}

bool qed_hand_join(qed_daemon *daemon, GBytes *peer, const qed_origin *origin,
                   const Qed__Hello *hello, qed_arena *arena, GError **error)
{
    if (!is_sound(hello))
        return qed_fail(error, QED_ERROR_INPUT, "its description of its device is not sound");
    if (daemon->hands->len == MOST_HANDS)
        return qed_fail(error, QED_ERROR_INPUT, "the daemon has %d workers already", MOST_HANDS);
    qed_hand *hand = g_new(qed_hand, 1);
    *hand = (qed_hand){
        .peer = g_bytes_ref(peer),
        .number = ++daemon->tally.counts[QED_COUNT_WORKERS_JOINED],
        .host = qed_plain_text(hello->host),
        .device = qed_plain_text(hello->device),
        .origin = *origin,
        .hello = hello,
        .arena = qed_arena_ref(arena),
        .heard_at = daemon->clock.now,
        .refusals = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .penalty = FIRST_PENALTY,
    };
    for (size_t i = 0; i < hello->n_offers; i++)
        for (qed_precision each = QED_F32; each < QED_PRECISIONS; each++)
            if (strcmp(hello->offers[i]->precision, qed_precision_names[each]) == 0)
                hand->offers[each] = hello->offers[i];
    g_ptr_array_add(daemon->hands, hand);
    g_hash_table_insert(daemon->hands_by_peer, hand->peer, hand);
    qed_children_note_joined(daemon->children, qed_hand_pid(hand));
    daemon->plan_is_stale = true;
    if (daemon->listeners.bound.workers.transport != QED_IN_PROCESS)
        qed_report_notice(daemon->options.observer,
                          "worker %u joined from %s: %s, %.0f MiB, %.0f GFLOP/s", hand->number,
                          hand->host, hand->device, (double)hello->memory / QED_MIB, hello->gflops);
    return true;
}

GPid qed_hand_pid(const qed_hand *hand)
{
    return strcmp(hand->hello->host, g_get_host_name()) == 0 ? (GPid)hand->hello->pid : 0;
}

void qed_hand_remove(qed_daemon *daemon, qed_hand *hand)
{
    // A worker that was killed has left its socket behind.
    const qed_address *own = &daemon->listeners.bound.workers;
    if (own->transport == QED_UNIX_SOCKET)
        unlink(qed_inlet_address(own, "", hand->hello->inlet).place);
    g_hash_table_remove(daemon->hands_by_peer, hand->peer);
    g_ptr_array_remove(daemon->hands, hand);
    daemon->plan_is_stale = true;
    g_bytes_unref(hand->peer);
    g_free(hand->host);
    g_free(hand->device);
    qed_arena_unref(hand->arena);
    g_free(hand->loss);
    g_free(hand->fault);
    g_hash_table_unref(hand->refusals);
    g_free(hand);
}

void qed_hand_lose(qed_hand *hand, qed_mishap mishap, const char *reason)
{
    if (hand->loss)
        return;
    hand->loss = qed_plain_text(reason);
    hand->mishap = mishap;
}

bool qed_hand_tell(qed_daemon *daemon, qed_hand *hand, const Qed__ToWorker *message)
{
    const qed_sending outcome =
        qed_send_message(daemon->listeners.workers, hand->peer, &message->base);
    if (outcome == QED_PEER_GONE)
        qed_hand_lose(hand, QED_MET_CRASH, "its connection has closed");
    else if (outcome == QED_PEER_FULL)
        qed_hand_lose(hand, QED_MET_SILENCE, "it has stopped reading");
    return outcome == QED_SENT;
}

static void penalise(qed_daemon *daemon, qed_hand *hand)
{
    hand->excused_at = daemon->clock.now + hand->penalty;
    hand->penalty = MIN(2 * hand->penalty, LONGEST_PENALTY);
    daemon->plan_is_stale = true;
}

void qed_hand_take_out(qed_daemon *daemon, qed_hand *hand, const char *reason)
{
    if (hand->fault)
        return;
    qed_report_notice(daemon->options.observer, "worker %u is taken out for %g s: %s", hand->number,
                      (double)hand->penalty / G_USEC_PER_SEC, reason);
    hand->fault = g_strdup(reason);
    daemon->tally.counts[QED_COUNT_WORKERS_TAKEN_OUT]++;
    penalise(daemon, hand);
}

void qed_hand_refuses(qed_daemon *daemon, qed_hand *hand, const qed_unit *unit, const char *reason)
{
    char *plain = qed_plain_text(reason);
    qed_report_notice(daemon->options.observer, "worker %u cannot run %s: %s", hand->number,
                      unit->served->model->name, plain);
    g_hash_table_insert(hand->refusals, GUINT_TO_POINTER(unit->number), plain);
    penalise(daemon, hand);
}

void qed_hand_excuse(qed_daemon *daemon, qed_hand *hand)
{
    g_free(g_steal_pointer(&hand->fault));
    g_hash_table_remove_all(hand->refusals);
    daemon->plan_is_stale |= hand->excused_at != 0;
    hand->excused_at = 0;
}

const char *qed_hand_refusal(const qed_hand *hand, const qed_unit *unit)
{
    return g_hash_table_lookup(hand->refusals, GUINT_TO_POINTER(unit->number));
}

void qed_roster_tend(qed_daemon *daemon)
{
    Qed__Signal signal = QED__SIGNAL__INIT;
    const Qed__ToWorker heartbeat = QED_ENVELOPE(TO_WORKER, HEARTBEAT, heartbeat, &signal);
    for (unsigned i = 0; i < daemon->hands->len; i++) {
        qed_hand *hand = daemon->hands->pdata[i];
        if (qed_hand_tell(daemon, hand, &heartbeat) &&
            daemon->clock.now - hand->heard_at > qed_microseconds(daemon->options.worker_timeout))
            qed_hand_lose(hand, QED_MET_SILENCE, "no heartbeat");
        if (hand->excused_at && daemon->clock.now >= hand->excused_at)
            qed_hand_excuse(daemon, hand);
    }
}
