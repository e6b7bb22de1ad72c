#include "host/daemon/dispatch.h"

#include "host/net/results.h"
#include "host/scoring/verdicts.h"

#include <math.h>

// Tokens are estimated from bytes, and a batch that overflows costs its device a second step.
static const double FILL = 0.93;
// While clients share the daemon, this is all the bulk work that a newcomer finds ahead of it.
static const double SHARED_SECONDS = 0.16;
static const double LEARNING_RATE = 0.25;
enum { LEAST_TOKENS = 256, EXPRESS_FLIGHTS = 2 };

static bool is_shared(const qed_daemon *daemon)
{
    return daemon->clock.now < daemon->shared_until;
}

// Batches that keep every stage busy: one for each, and more that wait there.
static unsigned depth(const qed_daemon *daemon, const qed_route *route)
{
    return is_shared(daemon) ? route->leg_count + 1 : 2 * route->leg_count;
}

static size_t budget(const qed_daemon *daemon, const qed_route *route)
{
    double tokens = FILL * route->batch_tokens;
    if (is_shared(daemon) && qed_queue_has_bulk(route->unit->queue))
        tokens = fmin(tokens, fmax(LEAST_TOKENS, route->tokens_per_second * SHARED_SECONDS /
                                                     depth(daemon, route)));
    return (size_t)(tokens / route->unit->tokens_per_cost);
}

static bool is_open(const qed_daemon *daemon, const qed_route *route)
{
    bool open = route->state == QED_ROUTE_READY;
    for (unsigned i = 0; open && i < route->leg_count; i++) {
        const qed_hand *hand = route->legs[i].hand;
        open =
            !hand->loss && !hand->fault && !hand->isolating && hand->reserved_turn != daemon->turn;
    }
    return open;
}

// A suspect runs on workers that hold nothing else, so that a crash can only be its doing.
static void isolate(qed_daemon *daemon, qed_route *route)
{
    if (!qed_queue_has_isolated(route->unit->queue) || !is_open(daemon, route))
        return;
    bool idle = true;
    for (unsigned i = 0; i < route->leg_count; i++) {
        route->legs[i].hand->reserved_turn = daemon->turn;
        idle = idle && route->legs[i].hand->batches == 0;
    }
    if (!idle)
        return;
    GPtrArray *pieces = g_ptr_array_new();
    qed_queue_take_isolated(route->unit->queue, pieces);
    qed_route_send(daemon, route, QED_FLIGHT_ISOLATED, pieces);
}

static void send_batch(qed_daemon *daemon, qed_route *route)
{
    GPtrArray *pieces = g_ptr_array_new();
    qed_queue_take(route->unit->queue, budget(daemon, route), pieces);
    // Bulk work comes first in a batch.
    const bool has_bulk = ((const qed_ticket *)pieces->pdata[0])->owner != NULL;
    qed_route_send(daemon, route, has_bulk ? QED_FLIGHT_BULK : QED_FLIGHT_SMALL, pieces);
}

static unsigned regular_flights(const qed_route *route)
{
    return route->counts[QED_FLIGHT_SMALL] + route->counts[QED_FLIGHT_BULK];
}

// An idle stage takes whatever there is.
static void feed_idle(qed_daemon *daemon, qed_route *route)
{
    while (qed_queue_cost(route->unit->queue) > 0 && regular_flights(route) < route->leg_count &&
           is_open(daemon, route))
        send_batch(daemon, route);
}

// Small requests do not wait for a place behind bulk work.
static void feed_express(qed_daemon *daemon, qed_route *route)
{
    if (!qed_queue_has_small(route->unit->queue) || route->counts[QED_FLIGHT_BULK] == 0 ||
        route->counts[QED_FLIGHT_EXPRESS] == EXPRESS_FLIGHTS || !is_open(daemon, route))
        return;
    GPtrArray *pieces = g_ptr_array_new();
    qed_queue_take_small(route->unit->queue, budget(daemon, route), pieces);
    qed_route_send(daemon, route, QED_FLIGHT_EXPRESS, pieces);
}

// A busy route takes only full batches. Whatever is less can still grow.
static void feed_ahead(qed_daemon *daemon, qed_route *route)
{
    while (regular_flights(route) < depth(daemon, route) &&
           qed_queue_cost(route->unit->queue) >= budget(daemon, route) && is_open(daemon, route))
        send_batch(daemon, route);
}

void qed_dispatch(qed_daemon *daemon)
{
    static void (*const passes[])(qed_daemon *, qed_route *) = {isolate, feed_idle, feed_express,
                                                                feed_ahead};
    daemon->turn++;
    for (size_t pass = 0; daemon->open_requests > 0 && pass < G_N_ELEMENTS(passes); pass++)
        for (unsigned i = 0; i < daemon->routes->len; i++)
            passes[pass](daemon, daemon->routes->pdata[i]);
}

static void take_out_all(qed_daemon *daemon, const qed_route *route, const char *reason)
{
    for (unsigned i = 0; i < route->leg_count; i++)
        qed_hand_take_out(daemon, route->legs[i].hand, reason);
}

static char *name_witness(const qed_route *route)
{
    GString *name = g_string_new(NULL);
    for (unsigned i = 0; i < route->leg_count; i++)
        g_string_append_printf(name, "%s/%u ", route->legs[i].hand->host,
                               route->legs[i].hand->hello->device_index);
    return g_string_free(name, false);
}

// It takes no work until it has passed again.
static void doubt(qed_daemon *daemon, qed_route *route)
{
    if (route->state != QED_ROUTE_READY)
        return;
    route->state = QED_ROUTE_PROBING;
    qed_route_probe(daemon, route);
}

static void reconsider_all(qed_daemon *daemon, const qed_unit *unit)
{
    for (unsigned i = 0; i < daemon->hands->len; i++)
        qed_hand_excuse(daemon, daemon->hands->pdata[i]);
    for (unsigned i = 0; i < daemon->routes->len; i++)
        if (((const qed_route *)daemon->routes->pdata[i])->unit == unit)
            doubt(daemon, daemon->routes->pdata[i]);
}

static void take_probe(qed_daemon *daemon, qed_route *route, const Qed__Result *result)
{
    const qed_unit *unit = route->unit;
    g_autofree char *witness = name_witness(route);
    const qed_probe_verdict verdict =
        qed_probe_judge(unit->probe, result, witness, unit->served->model, unit->served->precision);
    if (verdict == QED_PROBE_WRONG) {
        take_out_all(daemon, route, "its numbers for the probe are not the model's, in probe.json");
    } else if (verdict == QED_PROBE_OUTVOTED) {
        take_out_all(daemon, route, "its numbers for the probe are not those of the other workers");
    } else if (verdict == QED_PROBE_NEVER_FINITE) {
        for (unsigned i = 0; i < route->leg_count; i++)
            qed_hand_refuses(daemon, route->legs[i].hand, unit, QED_UNSOUND_MESSAGE);
        qed_route_end(daemon, route, QED_BLAMELESS);
    } else {
        if (verdict == QED_PROBE_OVERRULES)
            reconsider_all(daemon, unit);
        if (route->state == QED_ROUTE_PROBING && route->counts[QED_FLIGHT_PROBE] == 0)
            route->state = QED_ROUTE_READY;
        for (unsigned i = 0; i < route->leg_count; i++)
            qed_children_note_sound(daemon->children, qed_hand_pid(route->legs[i].hand));
    }
}

static bool is_fraction(float number)
{
    return number >= 0 && number <= 1;
}

static bool has_sound_numbers(const Qed__Result *result)
{
    bool sound = is_fraction(result->hter);
    for (qed_tag_kind kind = QED_MT_WORDS; kind < QED_TAG_KINDS; kind++) {
        const Qed__Tags *tags = qed_tags_of(result, kind);
        for (size_t i = 0; i < tags->n_p_bad; i++)
            sound &= is_fraction(tags->p_bad[i]);
    }
    return sound;
}

static void take_results(qed_daemon *daemon, qed_route *route, const qed_flight *flight,
                         const Qed__Answer *answer, qed_arena *arena)
{
    for (size_t i = 0; i < answer->n_results; i++) {
        if (has_sound_numbers(answer->results[i])) {
            qed_piece_answer(daemon, flight->pieces->pdata[i], answer->results[i], arena);
        } else {
            qed_piece_retry(daemon, flight->pieces->pdata[i], QED_MET_NAN);
            doubt(daemon, route);
        }
    }
    for (unsigned i = 0; i < route->leg_count; i++)
        route->legs[i].hand->segments += answer->n_results;
    daemon->tally.counts[QED_COUNT_BATCHES]++;
    daemon->tally.counts[QED_COUNT_TOKENS] += answer->tokens;
}

static void learn(const qed_daemon *daemon, qed_route *route, size_t cost, uint32_t tokens)
{
    const double seconds = (double)(daemon->clock.now - route->progress_at + 1) / G_USEC_PER_SEC;
    route->progress_at = daemon->clock.now;
    if (tokens < LEAST_TOKENS / 2 || cost == 0)
        return;
    qed_unit *unit = route->unit;
    const double ratio = CLAMP(tokens / (double)cost, 0.05, 2);
    unit->tokens_per_cost += LEARNING_RATE * (ratio - unit->tokens_per_cost);
    // Times are averaged, not rates: two answers that come together would make a rate endless.
    const double pace = 1 / route->tokens_per_second;
    route->tokens_per_second = 1 / (pace + LEARNING_RATE * (seconds / tokens - pace));
}

static qed_flight *find_flight(const qed_route *route, uint64_t id)
{
    for (const GList *each = route->flights.head; each; each = each->next)
        if (((const qed_flight *)each->data)->id == id)
            return each->data;
    return NULL;
}

static bool fits(const Qed__Answer *answer, const qed_flight *flight)
{
    bool whole = answer->n_results == (flight->kind == QED_FLIGHT_PROBE ? 1 : flight->pieces->len);
    for (size_t i = 0; whole && i < answer->n_results; i++)
        whole = qed_is_whole_result(answer->results[i]);
    return whole;
}

static bool is_trusted(const qed_route *route)
{
    for (unsigned i = 0; i < route->leg_count; i++)
        if (route->legs[i].hand->fault)
            return false;
    return true;
}

void qed_take_answer(qed_daemon *daemon, qed_hand *from, const Qed__Answer *answer,
                     qed_arena *arena)
{
    qed_route *route = qed_route_find(daemon, from, answer->route);
    qed_flight *found = route && is_trusted(route) ? find_flight(route, answer->id) : NULL;
    if (!found)
        return;
    if (!fits(answer, found)) {
        daemon->tally.counts[QED_COUNT_BAD_MESSAGES]++;
        qed_hand_take_out(daemon, from, "its answer does not fit the batch");
        return;
    }
    g_autoptr(qed_flight) flight = found;
    qed_route_land(route, flight);
    learn(daemon, route, flight->cost, answer->tokens);
    if (flight->kind == QED_FLIGHT_PROBE)
        take_probe(daemon, route, answer->results[0]);
    else
        take_results(daemon, route, flight, answer, arena);
}
