#include "host/daemon/status.h"

#include "host/daemon/admission.h"
#include "host/daemon/routes.h"
#include "host/daemon/versions.h"

#include <math.h>

static json_t *text(const char *any_bytes)
{
    g_autofree char *plain = any_bytes ? qed_plain_text(any_bytes) : NULL;
    return plain ? json_string(plain) : json_null();
}

static json_t *describe_route(const qed_route *route)
{
    static const char *const states[] = {"loading", "probing", "ready", "draining"};
    json_t *stages = json_array();
    for (const qed_leg *leg = route->legs; leg < route->legs + route->leg_count; leg++)
        json_array_append_new(stages, json_pack("{s:i, s:i, s:i, s:I}", "worker", leg->hand->number,
                                                "first_layer", leg->first, "last_layer",
                                                leg->end - 1, "memory", (json_int_t)leg->bytes));
    return json_pack("{s:s, s:b, s:i, s:i, s:o}", "state", states[route->state], "superseded",
                     route->superseded, "batch_tokens", route->batch_tokens, "batches_in_flight",
                     route->flights.length, "stages", stages);
}

static json_t *describe_unit(const qed_daemon *daemon, const qed_unit *unit)
{
    json_t *routes = json_array();
    for (unsigned i = 0; i < daemon->routes->len; i++)
        if (((const qed_route *)daemon->routes->pdata[i])->unit == unit)
            json_array_append_new(routes, describe_route(daemon->routes->pdata[i]));
    return json_pack("{s:i, s:o, s:o}", "layers", unit->footprint.layers, "problem",
                     text(unit->problem), "routes", routes);
}

static json_t *describe_model(const qed_daemon *daemon, const qed_served *served)
{
    static const char *const versions[] = {"coming", "current", "going", "gone"};
    json_t *pairs = json_array(), *members = json_array();
    for (unsigned i = 0; i < served->model->pairs->len; i++)
        json_array_append_new(pairs, text(served->model->pairs->pdata[i]));
    for (unsigned i = 0; i < served->units->len; i++)
        json_array_append_new(members, describe_unit(daemon, served->units->pdata[i]));
    const qed_precision precision =
        qed_member_precision(qed_first_member(served->model), served->precision);
    return json_pack("{s:o, s:o, s:s, s:s, s:s?, s:b, s:o, s:o}", "name", text(served->model->name),
                     "argument", text(served->argument), "version", versions[served->state],
                     "fingerprint", served->fingerprint, "precision",
                     served->has_precision ? qed_precision_names[precision] : NULL, "ready",
                     qed_served_is_ready(daemon, served), "pairs", pairs, "members", members);
}

static json_t *describe_hand(const qed_hand *hand)
{
    const char *state = hand->fault         ? "taken out"
                        : hand->leaving     ? "leaving"
                        : hand->loading     ? "loading"
                        : hand->stages == 0 ? "unused"
                                            : "ready";
    return json_pack("{s:i, s:s, s:I, s:s, s:I, s:f, s:s, s:o, s:I}", "number", hand->number,
                     "host", hand->host, "pid", (json_int_t)hand->hello->pid, "device",
                     hand->device, "memory", (json_int_t)hand->hello->memory, "gflops",
                     hand->hello->gflops, "state", state, "fault", text(hand->fault), "segments",
                     (json_int_t)hand->segments);
}

static json_t *describe_counts(const qed_tally *tally)
{
    static const char *const names[QED_COUNTERS] = {
        [QED_COUNT_REQUESTS] = "requests",
        [QED_COUNT_SEGMENTS] = "segments",
        [QED_COUNT_BATCHES] = "batches",
        [QED_COUNT_TOKENS] = "tokens",
        [QED_COUNT_RETRIED] = "segments_retried",
        [QED_COUNT_FAILED] = "segments_failed",
        [QED_COUNT_BAD_MESSAGES] = "bad_messages",
        [QED_COUNT_FAILED_HANDSHAKES] = "failed_handshakes",
        [QED_COUNT_CLIENTS_LOST] = "clients_lost",
        [QED_COUNT_WORKERS_JOINED] = "workers_joined",
        [QED_COUNT_WORKERS_LOST] = "workers_lost",
        [QED_COUNT_WORKERS_TAKEN_OUT] = "workers_taken_out",
        [QED_COUNT_PLANS] = "plans",
        [QED_COUNT_RELOADS] = "reloads",
    };
    json_t *counts = json_object();
    for (int i = 0; i < QED_COUNTERS; i++)
        json_object_set_new(counts, names[i], json_integer((json_int_t)tally->counts[i]));
    return counts;
}

static json_t *describe_refusals(const qed_tally *tally)
{
    json_t *refusals = json_object();
    for (int code = QED__ERROR__CODE__MALFORMED; code < QED_REFUSALS; code++) {
        g_autofree char *name = qed_refusal_name(code);
        json_object_set_new(refusals, name, json_integer((json_int_t)tally->refusals[code]));
    }
    return refusals;
}

static json_t *describe_latency(const qed_tally *tally)
{
    json_t *buckets = json_array();
    json_int_t count = 0;
    for (int i = 0; i < QED_LATENCY_BUCKETS; i++) {
        count += (json_int_t)tally->latencies[i];
        if (i + 1 < QED_LATENCY_BUCKETS)
            json_array_append_new(buckets, json_pack("[f, I]", ldexp(1e-3, i), count));
    }
    return json_pack("{s:I, s:f, s:o}", "count", count, "seconds", tally->latency_sum, "within",
                     buckets);
}

static json_t *describe_addresses(const qed_listening *bound)
{
    json_t *clients = json_array();
    for (size_t i = 0; i < bound->client_count; i++)
        json_array_append_new(clients, text(qed_show_address(&bound->clients[i]).text));
    return json_pack("{s:o, s:o}", "clients", clients, "workers",
                     text(qed_show_address(&bound->workers).text));
}

static json_t *describe_limits(const qed_daemon *daemon)
{
    return json_pack("{s:i, s:i, s:i, s:I, s:i}", "request_bytes", QED_MAX_REQUEST_BYTES,
                     "request_segments", QED_MAX_REQUEST_SEGMENTS, "text_bytes", QED_MAX_LINE_BYTES,
                     "queue_segments", (json_int_t)daemon->options.queue_segments, "queue_bytes",
                     QED_QUEUE_BYTES);
}

static json_t *describe_chips(const qed_daemon_options *options)
{
    return options->describe_chips ? options->describe_chips(options->context) : json_array();
}

json_t *qed_daemon_status(const qed_daemon *daemon)
{
    json_t *models = json_array(), *workers = json_array();
    bool ready = true;
    for (unsigned i = 0; i < daemon->served->len; i++) {
        const qed_served *served = daemon->served->pdata[i];
        json_array_append_new(models, describe_model(daemon, served));
        ready = ready && (served->state != QED_CURRENT || qed_served_is_ready(daemon, served));
    }
    for (unsigned i = 0; i < daemon->hands->len; i++)
        json_array_append_new(workers, describe_hand(daemon->hands->pdata[i]));
    const qed_tally *tally = &daemon->tally;
    return json_pack(
        "{s:s, s:i, s:s, s:f, s:f, s:o, s:o, s:o, s:o, s:{s:I, s:I, s:I}, s:o, s:o, s:o, s:o}",
        "qed", QED_VERSION, "protocol", QED_PROTOCOL_VERSION, "state",
        daemon->draining ? "stopping"
        : ready          ? "ready"
                         : "waiting",
        "uptime_seconds", (double)(daemon->clock.real - daemon->started_at) / G_USEC_PER_SEC,
        "busy_seconds", tally->busy_seconds, "listening",
        describe_addresses(&daemon->listeners.bound), "limits", describe_limits(daemon), "models",
        models, "workers", workers, "queue", "requests", (json_int_t)daemon->open_requests,
        "segments", (json_int_t)daemon->open_segments, "bytes", (json_int_t)daemon->open_bytes,
        "counts", describe_counts(tally), "refusals", describe_refusals(tally), "latency",
        describe_latency(tally), "chips", describe_chips(&daemon->options));
}
