#include "host/daemon/planner.h"

#include <math.h>

typedef struct {
    const qed_planning *given;
    uint64_t *free;
    int *load;   // the shares on each device
    bool *holds; // [demand][device]
    GArray *chains;
} plan;

typedef struct {
    size_t device;
    int room, load;
    double speed;
} candidate;

static bool *holds(const plan *p, size_t demand, size_t device)
{
    return &p->holds[demand * p->given->device_count + device];
}

// How many of a demand's layers a device could take now.
static int room(const plan *p, size_t index, size_t device)
{
    const qed_demand *demand = &p->given->demands[index];
    const qed_fit *fit = &demand->fits[device];
    if (fit->speed <= 0 || *holds(p, index, device) || p->free[device] < fit->base_bytes)
        return 0;
    const uint64_t layers = (p->free[device] - fit->base_bytes) / MAX(fit->layer_bytes, 1);
    return (int)MIN(layers, (uint64_t)demand->layers);
}

static int by_merit(const void *first, const void *second)
{
    const candidate *a = first, *b = second;
    return a->room != b->room   ? b->room - a->room
           : a->load != b->load ? a->load - b->load
                                : (a->speed < b->speed) - (a->speed > b->speed);
}

static int by_device(const void *first, const void *second)
{
    const qed_share *a = first, *b = second;
    return (a->device > b->device) - (a->device < b->device);
}

static qed_share *share_at(const qed_chain *chain, unsigned index)
{
    return &g_array_index(chain->shares, qed_share, index);
}

// Gives each layer to the device that would then finish soonest. Leaves each count in `end`.
static void count_layers(const plan *p, const qed_chain *chain)
{
    const qed_demand *demand = &p->given->demands[chain->demand];
    const int least = p->given->force_cut;
    for (unsigned i = 0; i < chain->shares->len; i++)
        share_at(chain, i)->end = least;
    for (int left = demand->layers - least * (int)chain->shares->len; left > 0; left--) {
        unsigned best = 0;
        double soonest = INFINITY;
        for (unsigned i = 0; i < chain->shares->len; i++) {
            const qed_share *share = share_at(chain, i);
            const double time = (share->end + 1) / demand->fits[share->device].speed;
            if (share->end < room(p, chain->demand, share->device) && time < soonest) {
                best = i;
                soonest = time;
            }
        }
        share_at(chain, best)->end++;
    }
}

// Shares the layers out among the chain's devices, and takes their memory.
static void settle(plan *p, qed_chain *chain)
{
    g_array_sort(chain->shares, by_device);
    count_layers(p, chain);
    for (unsigned i = chain->shares->len; i-- > 0;)
        if (share_at(chain, i)->end == 0)
            g_array_remove_index(chain->shares, i);
    chain->speed = INFINITY;
    for (unsigned i = 0; i < chain->shares->len; i++) {
        qed_share *share = share_at(chain, i);
        const qed_fit *fit = &p->given->demands[chain->demand].fits[share->device];
        const int count = share->end;
        share->first = i > 0 ? share[-1].end : 0;
        share->end = share->first + count;
        share->bytes = fit->base_bytes + fit->layer_bytes * count;
        chain->speed = fmin(chain->speed, fit->speed / count);
        p->free[share->device] -= share->bytes;
        p->load[share->device]++;
        *holds(p, chain->demand, share->device) = true;
    }
}

static void unsettle(plan *p, const qed_chain *chain)
{
    for (unsigned i = 0; i < chain->shares->len; i++) {
        const qed_share *share = share_at(chain, i);
        p->free[share->device] += share->bytes;
        p->load[share->device]--;
        *holds(p, chain->demand, share->device) = false;
    }
}

static GArray *list_candidates(const plan *p, size_t demand)
{
    GArray *candidates = g_array_new(false, false, sizeof(candidate));
    for (size_t device = 0; device < p->given->device_count; device++) {
        const candidate each = {device, room(p, demand, device), p->load[device],
                                p->given->demands[demand].fits[device].speed};
        if (each.room > 0)
            g_array_append_val(candidates, each);
    }
    g_array_sort(candidates, by_merit);
    return candidates;
}

static unsigned divide_up(unsigned a, unsigned b)
{
    return (a + b - 1) / b;
}

// Adds one more copy of a member, on as few devices as will hold it.
static bool add_chain(plan *p, size_t demand)
{
    const int layers = p->given->demands[demand].layers;
    g_autoptr(GArray) candidates = list_candidates(p, demand);
    const unsigned count = candidates->len;
    const unsigned least =
        p->given->force_cut && count > 0 ? divide_up(count, divide_up(count, layers)) : 1;
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(qed_share));
    int held = 0;
    while (shares->len < count && (held < layers || shares->len < least)) {
        const candidate *next = &g_array_index(candidates, candidate, shares->len);
        g_array_append_vals(shares, &(qed_share){.device = next->device}, 1);
        held += next->room;
    }
    if (held < layers)
        return false;
    qed_chain chain = {.demand = demand, .shares = g_steal_pointer(&shares)};
    settle(p, &chain);
    g_array_append_val(p->chains, chain);
    return true;
}

// A device that is left over may still speed up the slowest chain.
static void lengthen_chain(plan *p, size_t demand, size_t device)
{
    qed_chain *slowest = NULL;
    for (unsigned i = 0; i < p->chains->len; i++) {
        qed_chain *chain = &g_array_index(p->chains, qed_chain, i);
        if (chain->demand == demand && chain->shares->len > 1 &&
            (int)chain->shares->len < p->given->demands[demand].layers &&
            (!slowest || chain->speed < slowest->speed))
            slowest = chain;
    }
    if (!slowest)
        return;
    unsettle(p, slowest);
    g_array_append_vals(slowest->shares, &(qed_share){.device = device}, 1);
    settle(p, slowest);
}

// What cannot be cut chooses first, since the others can fill any gap.
static bool add_round(plan *p)
{
    bool added = false;
    for (int cuttable = false; cuttable <= true; cuttable++)
        for (size_t demand = 0; demand < p->given->demand_count; demand++)
            if ((p->given->demands[demand].layers > 1) == cuttable)
                added |= add_chain(p, demand);
    return added;
}

static void chain_clear(void *chain)
{
    g_array_unref(((qed_chain *)chain)->shares);
}

GArray *qed_plan(const qed_planning *planning)
{
    const size_t devices = planning->device_count;
    g_autofree uint64_t *free_bytes = g_memdup2(planning->memory, sizeof(uint64_t) * devices);
    g_autofree int *load = g_new0(int, devices);
    g_autofree bool *held = g_new0(bool, devices * planning->demand_count);
    plan p = {planning, free_bytes, load, held, g_array_new(false, false, sizeof(qed_chain))};
    g_array_set_clear_func(p.chains, chain_clear);
    while (add_round(&p))
        continue;
    for (size_t demand = 0; demand < planning->demand_count; demand++)
        for (size_t device = 0; device < devices; device++)
            if (room(&p, demand, device) > 0)
                lengthen_chain(&p, demand, device);
    return p.chains;
}
