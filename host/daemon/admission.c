#include "host/daemon/admission.h"

#include "host/daemon/combine.h"
#include "host/net/results.h"

#include <string.h>

static bool check_segments(const Qed__Score *score, GError **error)
{
    if (score->n_segments > QED_MAX_REQUEST_SEGMENTS || score->n_models > QED_MAX_REQUEST_MODELS)
        return qed_refuse(error, QED__ERROR__CODE__TOO_LARGE,
                          "a request may have %d segments and %d models", QED_MAX_REQUEST_SEGMENTS,
                          QED_MAX_REQUEST_MODELS);
    for (size_t i = 0; i < score->n_segments; i++) {
        const char *fault = qed_segment_fault(score->segments[i]);
        if (fault)
            return qed_refuse(error, QED__ERROR__CODE__INVALID, "segment %zu: %s", i + 1, fault);
    }
    return true;
}

static bool has_argument(const qed_served *served, const char *name)
{
    return strcmp(served->argument, name) == 0;
}

static bool has_name(const qed_served *served, const char *name)
{
    return strcmp(served->model->name, name) == 0;
}

static bool has_folder(const qed_served *served, const char *name)
{
    g_autofree char *own = g_path_get_basename(served->argument);
    return strcmp(own, name) == 0;
}

static qed_served *find_model(const qed_daemon *daemon, const char *name, GError **error)
{
    static bool (*const tests[])(const qed_served *, const char *) = {has_argument, has_name,
                                                                      has_folder};
    for (size_t t = 0; t < G_N_ELEMENTS(tests); t++)
        for (unsigned i = 0; i < daemon->served->len; i++) {
            qed_served *served = daemon->served->pdata[i];
            if (served->state == QED_CURRENT && tests[t](served, name))
                return served;
        }
    g_autofree char *known = g_strjoinv(", ", (char **)daemon->options.models);
    qed_refuse(error, QED__ERROR__CODE__UNKNOWN_MODEL,
               "the daemon has no model '%.100s'; it has %s", name, known);
    return NULL;
}

static bool find_models(const qed_daemon *daemon, qed_order *order, GError **error)
{
    const Qed__Score *score = order->score;
    char *const *names = score->n_models ? score->models : daemon->options.models;
    qed_model *models[QED_MAX_REQUEST_MODELS];
    order->served_count = MAX(score->n_models, 1);
    for (size_t i = 0; i < order->served_count; i++) {
        if (!(order->served[i] = find_model(daemon, names[i], error)))
            return false;
        models[i] = order->served[i]->model;
    }
    g_autofree char *langs = g_strndup(score->langs, 100);
    g_autofree char *pair = *langs ? qed_parse_pair(langs, error) : NULL;
    return (pair || !*langs) &&
           qed_ensemble_init(&order->ensemble, models, order->served_count, pair, error);
}

// --precision does not apply to a chip's image.
static bool runs_all_in(const qed_order *order, const char *precision)
{
    for (size_t i = 0; i < order->served_count; i++) {
        const qed_served *served = order->served[i];
        if (qed_first_member(served->model)->architecture != QED_CHIP &&
            !g_str_equal(qed_precision_names[served->precision], precision))
            return false;
    }
    return true;
}

static bool check_precision(const qed_daemon *daemon, const qed_order *order, GError **error)
{
    const char *wanted = order->score->precision;
    if (!*wanted)
        return true;
    g_autofree char *actual = qed_name_precision(order->served, order->served_count);
    const bool is_new = daemon->clock.now < qed_microseconds(daemon->options.patience);
    if (!*actual)
        return qed_refuse(error, is_new ? QED__ERROR__CODE__BUSY : QED__ERROR__CODE__UNAVAILABLE,
                          "the precision is not known until a worker joins");
    return strcmp(actual, wanted) == 0 || runs_all_in(order, wanted) ||
           qed_refuse(error, QED__ERROR__CODE__INVALID,
                      "the daemon runs %s in %s, but this job is in %.20s; 'qed serve --precision' "
                      "chooses it",
                      order->ensemble.name->str, actual, wanted);
}

// Bulk work leaves an eighth of the queue to small requests, and one client leaves half to others.
static bool check_room(const qed_daemon *daemon, const qed_order *order, GError **error)
{
    const size_t limit = daemon->options.queue_segments, count = order->score->n_segments;
    const size_t eighths = qed_is_small_order(daemon, order) ? 8 : 7;
    const size_t own = qed_segments_held_for(daemon, order->peer);
    const bool fits = daemon->open_segments + count <= limit * eighths / 8 &&
                      daemon->open_bytes + order->bytes <= QED_QUEUE_BYTES / 8 * eighths &&
                      (own == 0 || own + count <= limit / 2);
    return fits || count == 0 || daemon->open_requests == 0 ||
           qed_refuse(error, QED__ERROR__CODE__BUSY,
                      "busy: %zu segments are waiting; try again shortly", daemon->open_segments);
}

bool qed_admit(qed_daemon *daemon, qed_order *order, GError **error)
{
    if (daemon->draining)
        return qed_refuse(error, QED__ERROR__CODE__STOPPING, "the daemon is stopping");
    const bool admitted = check_segments(order->score, error) && check_room(daemon, order, error) &&
                          find_models(daemon, order, error) &&
                          check_precision(daemon, order, error);
    if (admitted)
        qed_request_open(daemon, order);
    qed_ensemble_clear(&order->ensemble);
    return admitted;
}
