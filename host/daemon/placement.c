#include "host/daemon/placement.h"

#include "host/daemon/planner.h"

#include <math.h>

enum { NOT_OFFERED = INT_MIN };

static int least_gain(const GPtrArray *hands, qed_precision precision)
{
    int least = INT_MAX;
    for (unsigned i = 0; i < hands->len; i++) {
        const Qed__Offer *offer = ((const qed_hand *)hands->pdata[i])->offers[precision];
        least = offer ? MIN(least, offer->gain) : NOT_OFFERED;
    }
    return least;
}

static const qed_served *predecessor(const qed_daemon *daemon, const qed_served *served)
{
    for (unsigned i = 0; i < daemon->served->len; i++) {
        const qed_served *other = daemon->served->pdata[i];
        if (other->has_precision && g_str_equal(other->argument, served->argument))
            return other;
    }
    return NULL;
}

// The fastest on every worker that keeps within the fidelity budget. Workers that were held to
// another precision by their own option get that.
static qed_precision best_precision(const qed_model *model, const GPtrArray *hands)
{
    qed_precision best = QED_F32;
    const bool held = least_gain(hands, QED_F32) == NOT_OFFERED;
    for (qed_precision each = QED_F32; each < QED_PRECISIONS; each++)
        if ((held || qed_within_budget(&model->fidelity[each])) &&
            least_gain(hands, each) > least_gain(hands, best))
            best = each;
    return best;
}

// A model keeps its precision for good, and over a reload if it can, so that a job has only one.
static void choose_precision(const qed_daemon *daemon, qed_served *served, const GPtrArray *hands)
{
    const qed_served *old = predecessor(daemon, served);
    if (served->has_precision)
        return;
    if (old &&
        (old->precision == QED_F32 || qed_within_budget(&served->model->fidelity[old->precision])))
        served->precision = old->precision;
    else if (hands->len > 0)
        served->precision = best_precision(served->model, hands);
    else
        return;
    served->has_precision = true;
}

// Workers that share a device disturb each other's measuring by any amount.
static bool share_a_device(const Qed__Hello *a, const Qed__Hello *b)
{
    return a->device_index == b->device_index && g_str_equal(a->host, b->host);
}

// Measuring is noisy, and a layer too many for one of two like devices costs them a sixth.
static double gflops_of(const qed_hand *hand, const GPtrArray *hands)
{
    static const double NOISE = 1.5;
    const Qed__Hello *own = hand->hello;
    double best = own->gflops;
    for (unsigned i = 0; i < hands->len; i++) {
        const Qed__Hello *other = ((const qed_hand *)hands->pdata[i])->hello;
        if (other->gflops > best &&
            (other->gflops < NOISE * own->gflops || share_a_device(own, other)) &&
            other->compute_units == own->compute_units && g_str_equal(other->device, own->device))
            best = other->gflops;
    }
    return best;
}

static qed_fit fit_of(const qed_unit *unit, const qed_hand *hand, const GPtrArray *hands)
{
    const Qed__Offer *offer = hand->offers[unit->served->precision];
    if (!offer || qed_hand_refusal(hand, unit))
        return (qed_fit){0};
    const qed_footprint *footprint = &unit->footprint;
    return (qed_fit){
        .speed = ldexp(gflops_of(hand, hands), MAX(offer->gain, 0)),
        .base_bytes = footprint->fixed_bytes + footprint->token_bytes * hand->hello->batch_tokens,
        .layer_bytes = footprint->layer_weights * offer->weight_bytes,
    };
}

static char *explain(const qed_daemon *daemon, const qed_unit *unit, const GPtrArray *hands)
{
    if (hands->len == 0)
        return g_strdup(daemon->hands->len ? "every worker is taken out or leaving"
                                           : "no worker is connected");
    double needed = 0, memory = 0;
    for (unsigned i = 0; i < hands->len; i++) {
        const qed_hand *hand = hands->pdata[i];
        if (qed_hand_refusal(hand, unit))
            return g_strdup(qed_hand_refusal(hand, unit));
        const qed_fit fit = fit_of(unit, hand, hands);
        needed = fmax(needed, (double)(fit.base_bytes + fit.layer_bytes * unit->footprint.layers));
        memory += fit.speed > 0 ? (double)hand->hello->memory : 0;
    }
    const char *precision = qed_precision_names[unit->served->precision];
    if (needed == 0)
        return g_strdup_printf("no worker offers %s", precision);
    return g_strdup_printf("it needs %.0f MiB in %s, and more if it is cut, but the devices have "
                           "%.0f MiB for all the models; a smaller --precision or more devices may "
                           "hold it",
                           needed / QED_MIB, precision, memory / QED_MIB);
}

static bool is_same(const qed_route *route, const qed_unit *unit, const qed_leg *legs,
                    unsigned count)
{
    bool same =
        route->unit == unit && route->state != QED_ROUTE_DRAINING && route->leg_count == count;
    for (unsigned i = 0; same && i < count; i++)
        same = route->legs[i].hand == legs[i].hand && route->legs[i].end == legs[i].end;
    return same;
}

static void follow(qed_daemon *daemon, qed_unit *unit, const qed_chain *chain,
                   const GPtrArray *hands)
{
    const unsigned count = chain->shares->len;
    g_autofree qed_leg *legs = g_new(qed_leg, count);
    for (unsigned i = 0; i < count; i++) {
        const qed_share *share = &g_array_index(chain->shares, qed_share, i);
        legs[i] = (qed_leg){hands->pdata[share->device], share->first, share->end, share->bytes,
                            QED_LEG_WAITING};
    }
    for (unsigned i = 0; i < daemon->routes->len; i++) {
        qed_route *route = daemon->routes->pdata[i];
        if (is_same(route, unit, legs, count)) {
            route->superseded = false;
            return;
        }
    }
    qed_route_add(daemon, unit, legs, count, chain->speed);
}

static GArray *make_plan(const qed_daemon *daemon, const GPtrArray *units, const GPtrArray *hands)
{
    g_autofree uint64_t *memory = g_new(uint64_t, hands->len);
    g_autofree qed_fit *fits = g_new(qed_fit, (size_t)units->len * hands->len + 1);
    g_autofree qed_demand *demands = g_new(qed_demand, units->len);
    for (unsigned h = 0; h < hands->len; h++)
        memory[h] = ((const qed_hand *)hands->pdata[h])->hello->memory;
    for (size_t u = 0; u < units->len; u++) {
        const qed_unit *unit = units->pdata[u];
        demands[u] = (qed_demand){unit->footprint.layers, fits + u * hands->len};
        for (size_t h = 0; h < hands->len; h++)
            fits[u * hands->len + h] = fit_of(unit, hands->pdata[h], hands);
    }
    return qed_plan(
        &(qed_planning){memory, hands->len, demands, units->len, daemon->options.force_cut});
}

static void note_problem(const qed_daemon *daemon, qed_unit *unit, char *problem)
{
    if (problem && !unit->problem)
        unit->problem_since = daemon->clock.now;
    if (problem && daemon->ready && !daemon->draining && unit->served->state == QED_CURRENT &&
        g_strcmp0(problem, unit->problem) != 0)
        qed_report_notice(daemon->options.observer, "%s cannot run: %s", unit->served->model->name,
                          problem);
    g_free(unit->problem);
    unit->problem = problem;
}

static int by_speed(const void *first, const void *second)
{
    const qed_route *a = *(qed_route *const *)first, *b = *(qed_route *const *)second;
    return (a->speed < b->speed) - (a->speed > b->speed);
}

void qed_place(qed_daemon *daemon)
{
    g_autoptr(GPtrArray) hands = g_ptr_array_new();
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    for (unsigned i = 0; i < daemon->hands->len; i++)
        if (qed_hand_is_usable(daemon->hands->pdata[i]))
            g_ptr_array_add(hands, daemon->hands->pdata[i]);
    for (unsigned i = 0; i < daemon->served->len; i++) {
        qed_served *served = daemon->served->pdata[i];
        choose_precision(daemon, served, hands);
        if (served->state != QED_GONE)
            g_ptr_array_extend(units, served->units, NULL, NULL);
    }
    for (unsigned i = 0; i < daemon->routes->len; i++)
        ((qed_route *)daemon->routes->pdata[i])->superseded = true;

    g_autoptr(GArray) chains = make_plan(daemon, units, hands);
    g_autofree bool *placed = g_new0(bool, units->len);
    for (unsigned i = 0; i < chains->len; i++) {
        const qed_chain *chain = &g_array_index(chains, qed_chain, i);
        follow(daemon, units->pdata[chain->demand], chain, hands);
        placed[chain->demand] = true;
    }
    for (unsigned u = 0; u < units->len; u++)
        note_problem(daemon, units->pdata[u],
                     placed[u] ? NULL : explain(daemon, units->pdata[u], hands));
    g_ptr_array_sort(daemon->routes, by_speed);
    daemon->plan_is_stale = false;
    daemon->tally.counts[QED_COUNT_PLANS]++;
}
