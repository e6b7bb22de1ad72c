#include "host/daemon/routes.h"

#include "host/net/results.h"

// In units of the time that a device may take for a batch. Loading may be a long download.
enum { LATE_BATCH = 2, LATE_LOAD = 30 };

qed_route *qed_route_add(qed_daemon *daemon, qed_unit *unit, const qed_leg *legs, unsigned count,
                         double speed)
{
    qed_route *route = g_malloc(sizeof *route + count * sizeof *legs);
    *route = (qed_route){
        .id = ++daemon->last_route,
        .unit = unit,
        .speed = speed,
        .tokens_per_second = 1e9 * speed / (2 * (double)MAX(unit->footprint.layer_weights, 1)),
        .batch_tokens = QED_MOST_BATCH_TOKENS,
        .progress_at = daemon->clock.now,
        .leg_count = count,
    };
    for (unsigned i = 0; i < count; i++) {
        route->legs[i] = legs[i];
        legs[i].hand->stages++;
        route->batch_tokens = MIN(route->batch_tokens, (int)legs[i].hand->hello->batch_tokens);
    }
    g_ptr_array_add(daemon->routes, route);
    return route;
}

void qed_flight_free(qed_flight *flight)
{
    g_ptr_array_unref(flight->pieces);
    g_free(flight);
}

static void count_flight(qed_route *route, qed_flight_kind kind, int change)
{
    route->counts[kind] += change;
    for (unsigned i = 0; i < route->leg_count; i++) {
        route->legs[i].hand->batches += change;
        if (kind == QED_FLIGHT_ISOLATED)
            route->legs[i].hand->isolating = change > 0;
    }
}

void qed_route_land(qed_route *route, qed_flight *flight)
{
    g_queue_remove(&route->flights, flight);
    count_flight(route, flight->kind, -1);
}

static void call_back(qed_daemon *daemon, qed_route *route, qed_flight *flight, qed_mishap mishap)
{
    qed_route_land(route, flight);
    for (unsigned i = flight->pieces->len; i-- > 0;)
        qed_piece_retry(daemon, flight->pieces->pdata[i], mishap);
    qed_flight_free(flight);
}

void qed_route_end(qed_daemon *daemon, qed_route *route, qed_mishap mishap)
{
    while (route->flights.length > 0)
        call_back(daemon, route, g_queue_peek_tail(&route->flights), mishap);
    Qed__Unload unload = QED__UNLOAD__INIT;
    unload.route = route->id;
    for (qed_leg *leg = route->legs; leg < route->legs + route->leg_count; leg++) {
        leg->hand->stages--;
        if (leg->state == QED_LEG_WAITING)
            continue;
        leg->hand->bytes_used -= leg->bytes;
        leg->hand->loading -= leg->state == QED_LEG_LOADING;
        qed_hand_tell(daemon, leg->hand,
                      &(Qed__ToWorker)QED_ENVELOPE(TO_WORKER, UNLOAD, unload, &unload));
    }
    daemon->plan_is_stale |= !route->superseded;
    g_ptr_array_remove(daemon->routes, route);
    g_free(route);
}

static qed_leg *leg_of(qed_route *route, const qed_hand *hand)
{
    for (unsigned i = 0; i < route->leg_count; i++)
        if (route->legs[i].hand == hand)
            return &route->legs[i];
    return NULL;
}

qed_route *qed_route_find(const qed_daemon *daemon, const qed_hand *hand, uint32_t id)
{
    for (unsigned i = 0; i < daemon->routes->len; i++) {
        qed_route *route = daemon->routes->pdata[i];
        if (route->id == id)
            return leg_of(route, hand) ? route : NULL;
    }
    return NULL;
}

static bool has_ready_route(const qed_daemon *daemon, const qed_unit *unit, bool planned_only)
{
    for (unsigned i = 0; i < daemon->routes->len; i++) {
        const qed_route *route = daemon->routes->pdata[i];
        if (route->unit == unit && route->state == QED_ROUTE_READY &&
            !(planned_only && route->superseded))
            return true;
    }
    return false;
}

bool qed_unit_is_ready(const qed_daemon *daemon, const qed_unit *unit)
{
    return has_ready_route(daemon, unit, false);
}

static void launch(qed_daemon *daemon, qed_route *route, qed_flight *flight, Qed__Batch *batch)
{
    batch->route = route->id;
    batch->id = flight->id = ++daemon->last_batch;
    if (route->flights.length == 0)
        route->progress_at = daemon->clock.now;
    g_queue_push_tail(&route->flights, flight);
    count_flight(route, flight->kind, 1);
    if (!qed_hand_tell(daemon, route->legs[0].hand,
                       &(Qed__ToWorker)QED_ENVELOPE(TO_WORKER, BATCH, batch, batch)))
        call_back(daemon, route, flight, QED_BLAMELESS);
}

void qed_route_send(qed_daemon *daemon, qed_route *route, qed_flight_kind kind, GPtrArray *pieces)
{
    g_autofree Qed__Segment **segments = g_new(Qed__Segment *, pieces->len);
    g_autofree protobuf_c_boolean *pretokenized = g_new(protobuf_c_boolean, pieces->len);
    qed_flight *flight = g_new(qed_flight, 1);
    *flight = (qed_flight){.kind = kind, .pieces = pieces};
    for (unsigned i = 0; i < pieces->len; i++) {
        qed_piece *piece = pieces->pdata[i];
        qed_piece_lend(piece);
        segments[i] = (Qed__Segment *)piece->segment;
        pretokenized[i] = qed_piece_is_pretokenized(piece);
        flight->cost += piece->ticket.cost;
    }
    Qed__Batch batch = QED__BATCH__INIT;
    batch.n_segments = batch.n_pretokenized = pieces->len;
    batch.segments = segments;
    batch.pretokenized = pretokenized;
    launch(daemon, route, flight, &batch);
}

void qed_route_probe(qed_daemon *daemon, qed_route *route)
{
    g_autoptr(qed_arena) arena = qed_arena_new();
    Qed__Segment *segment = qed_segment_message(arena, QED_PROBE_SRC, QED_PROBE_MT);
    Qed__Batch batch = QED__BATCH__INIT;
    batch.n_segments = batch.n_pretokenized = 1;
    batch.segments = &segment;
    batch.pretokenized = &(protobuf_c_boolean){false};
    batch.probe = true;
    qed_flight *flight = g_new(qed_flight, 1);
    *flight = (qed_flight){.kind = QED_FLIGHT_PROBE, .pieces = g_ptr_array_new()};
    route->probed_at = daemon->clock.now;
    launch(daemon, route, flight, &batch);
}

// A worker on the daemon's machine is found where the daemon is.
static Qed__Peer peer_of(const qed_daemon *daemon, const qed_hand *hand)
{
    Qed__Peer peer = QED__PEER__INIT;
    if (daemon->listeners.bound.workers.transport == QED_TCP && !qed_is_loopback(hand->origin.host))
        peer.host = (char *)hand->origin.host;
    peer.inlet = hand->hello->inlet;
    peer.key = (char *)hand->origin.key.text;
    return peer;
}

static void load_leg(qed_daemon *daemon, const qed_route *route, qed_leg *leg)
{
    const qed_unit *unit = route->unit;
    const bool is_last = leg == &route->legs[route->leg_count - 1];
    Qed__Peer next = peer_of(daemon, leg[is_last ? 0 : 1].hand);
    Qed__Part part = QED__PART__INIT;
    part.first_layer = leg->first;
    part.end_layer = leg->end;
    part.batch_tokens = route->batch_tokens;
    part.previous_key = leg == route->legs ? NULL : leg[-1].hand->origin.key.text;
    part.next = is_last ? NULL : &next;
    Qed__Load load = QED__LOAD__INIT;
    load.route = route->id;
    load.manifest = unit->served->manifest;
    load.member = unit->index;
    load.weights = unit->weights;
    load.encoder = unit->encoder;
    load.precision = (char *)qed_precision_names[unit->served->precision];
    load.part = route->leg_count > 1 ? &part : NULL;
    qed_hand_tell(daemon, leg->hand, &(Qed__ToWorker)QED_ENVELOPE(TO_WORKER, LOAD, load, &load));
    leg->state = QED_LEG_LOADING;
    leg->hand->bytes_used += leg->bytes;
    leg->hand->loading++;
}

void qed_route_note_loaded(qed_daemon *daemon, qed_hand *hand, const Qed__Loaded *loaded)
{
    qed_route *route = qed_route_find(daemon, hand, loaded->route);
    qed_leg *leg = route ? leg_of(route, hand) : NULL;
    if (!leg || leg->state != QED_LEG_LOADING)
        return;
    if (*loaded->error) {
        qed_hand_refuses(daemon, hand, route->unit, loaded->error);
        qed_route_end(daemon, route, QED_BLAMELESS);
        return;
    }
    leg->state = QED_LEG_LOADED;
    hand->loading--;
    if (route->leg_count == 1)
        route->batch_tokens =
            (int)CLAMP(loaded->batch_tokens, QED_LEAST_BATCH_TOKENS, QED_MOST_BATCH_TOKENS);
}

static void make_room_on(const qed_daemon *daemon, const qed_hand *hand)
{
    for (unsigned i = 0; i < daemon->routes->len; i++) {
        qed_route *route = daemon->routes->pdata[i];
        if (route->superseded && leg_of(route, hand))
            route->state = QED_ROUTE_DRAINING;
    }
}

// Old routes give way only when the rest of the new one is loaded, which keeps the pause short.
static void go_on_loading(qed_daemon *daemon, qed_route *route)
{
    unsigned counts[QED_LEG_LOADED + 1] = {0};
    for (qed_leg *leg = route->legs; leg < route->legs + route->leg_count; leg++) {
        if (leg->state == QED_LEG_WAITING &&
            leg->hand->bytes_used + leg->bytes <= leg->hand->hello->memory)
            load_leg(daemon, route, leg);
        counts[leg->state]++;
    }
    for (unsigned i = 0; counts[QED_LEG_LOADING] == 0 && i < route->leg_count; i++)
        if (route->legs[i].state == QED_LEG_WAITING)
            make_room_on(daemon, route->legs[i].hand);
    if (counts[QED_LEG_LOADED] == route->leg_count) {
        route->state = QED_ROUTE_PROBING;
        qed_route_probe(daemon, route);
    }
}

static bool must_stand_in(const qed_daemon *daemon, const qed_route *route)
{
    for (unsigned i = 0; i < route->leg_count; i++)
        if (route->legs[i].hand->leaving)
            return false;
    return route->state == QED_ROUTE_READY && !route->unit->problem &&
           route->unit->served->state != QED_GONE && !has_ready_route(daemon, route->unit, true);
}

// Whether a worker of the route is lost or taken out, and what that means for its pieces.
static bool is_broken(const qed_route *route, qed_mishap *mishap)
{
    bool broken = false;
    for (unsigned i = 0; i < route->leg_count; i++) {
        const qed_hand *hand = route->legs[i].hand;
        broken = broken || hand->loss || hand->fault;
        if (hand->loss)
            *mishap = MAX(*mishap, hand->mishap);
    }
    return broken;
}

static void end_routes(qed_daemon *daemon)
{
    for (unsigned i = daemon->routes->len; i-- > 0;) {
        qed_route *route = daemon->routes->pdata[i];
        qed_mishap mishap = QED_BLAMELESS;
        if (route->superseded && !must_stand_in(daemon, route))
            route->state = QED_ROUTE_DRAINING;
        const bool broken = is_broken(route, &mishap);
        route->unit->served->broke_workers |= broken;
        if (broken || (route->state == QED_ROUTE_DRAINING && route->flights.length == 0))
            qed_route_end(daemon, route, mishap);
    }
}

static void dismiss(qed_daemon *daemon, qed_hand *hand)
{
    if (hand->loss) {
        qed_report_notice(daemon->options.observer, "worker %u is lost: %s", hand->number,
                          hand->loss);
        daemon->tally.counts[QED_COUNT_WORKERS_LOST]++;
        if (hand->mishap == QED_MET_SILENCE)
            qed_children_kill(daemon->children, qed_hand_pid(hand));
    } else if (daemon->listeners.bound.workers.transport != QED_IN_PROCESS) {
        qed_report_notice(daemon->options.observer, "worker %u has left", hand->number);
    }
    Qed__Reason reason = QED__REASON__INIT;
    qed_hand_tell(daemon, hand, &(Qed__ToWorker)QED_ENVELOPE(TO_WORKER, DISMISS, dismiss, &reason));
    qed_hand_remove(daemon, hand);
}

void qed_routes_advance(qed_daemon *daemon)
{
    end_routes(daemon);
    for (unsigned i = daemon->hands->len; i-- > 0;) {
        qed_hand *hand = daemon->hands->pdata[i];
        if ((hand->loss || hand->leaving) && hand->stages == 0)
            dismiss(daemon, hand);
    }
    for (unsigned i = 0; !daemon->plan_is_stale && i < daemon->routes->len; i++) {
        qed_route *route = daemon->routes->pdata[i];
        if (route->state == QED_ROUTE_LOADING)
            go_on_loading(daemon, route);
    }
}

// A worker notices by itself that its device hangs. This is for links between workers.
static bool is_late(const qed_daemon *daemon, qed_route *route)
{
    const double waited = (double)(daemon->clock.now - route->progress_at) / G_USEC_PER_SEC;
    if (route->state == QED_ROUTE_LOADING)
        return waited > LATE_LOAD * daemon->options.batch_timeout;
    for (unsigned i = 0; i < route->leg_count; i++)
        if (route->legs[i].hand->loading > 0)
            route->progress_at = daemon->clock.now;
    const qed_flight *first = g_queue_peek_head(&route->flights);
    if (!first)
        return false;
    const double steps = (double)first->cost * route->unit->tokens_per_cost / route->batch_tokens;
    return waited > daemon->options.batch_timeout * (LATE_BATCH + steps);
}

void qed_routes_tend(qed_daemon *daemon)
{
    const gint64 due = daemon->clock.now - qed_microseconds(daemon->options.probe_interval);
    for (unsigned i = daemon->routes->len; i-- > 0;) {
        qed_route *route = daemon->routes->pdata[i];
        if (is_late(daemon, route)) {
            for (unsigned leg = 0; leg < route->leg_count; leg++)
                qed_hand_take_out(
                    daemon, route->legs[leg].hand,
                    route->leg_count > 1
                        ? "its chain gave no answer; can its workers reach each other?"
                        : "it gave no answer");
            qed_route_end(daemon, route, QED_MET_SILENCE);
        } else if (route->state == QED_ROUTE_READY && route->probed_at < due &&
                   route->counts[QED_FLIGHT_PROBE] == 0) {
            qed_route_probe(daemon, route);
        }
    }
}
