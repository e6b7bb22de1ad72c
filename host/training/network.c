#include "host/training/network.h"

#include "host/training/body.h"
#include "host/training/tuned_heads.h"

enum { HEAD_SITE, FIRST_BODY_SITE };

// The heads' L2 penalty is this over the number of pairs: a fixed prior, which data outweighs.
static const double HEAD_PRIOR = 40;

struct qed_network {
    qed_network_setup setup;
    qed_tensors *start;
    qed_parameters *parameters;
    qed_body *body;
    qed_tuned_heads *heads;
    qed_batch *batch;
    uint32_t *seeds;
    qed_buffer *seed_buffer;
};

static bool init_heads(qed_network *n, GRand *random, GError **error)
{
    const qed_network_setup *s = &n->setup;
    const qed_body *body = n->body;
    qed_head_setup heads = {
        .start = n->start,
        .standardiser = body->standardiser,
        .rate = (float)s->recipe->head_rate,
        .penalty = body->d_states ? 0 : (float)(HEAD_PRIOR / (double)qed_corpus_count(s->train)),
        .random = random,
    };
    for (int output = 0; output < QED_OUTPUTS; output++)
        heads.means[output] = qed_corpus_mean(s->train, output);
    n->heads = qed_tuned_heads_new(n->parameters, body->width, body->capacity, &heads, error);
    return n->heads != NULL;
}

qed_network *qed_network_new(const qed_network_setup *setup, GError **error)
{
    qed_device *device = setup->encoding.device;
    g_autoptr(qed_network) n = g_new(qed_network, 1);
    *n = (qed_network){
        .setup = *setup,
        .start = qed_tensors_borrow(setup->encoding.weights.own),
        .parameters = qed_parameters_new(device),
    };
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)setup->recipe->seed);
    n->body = (setup->recipe->architecture == QED_CEQE ? qed_ceqe_body_new : qed_bering_body_new)(
        (qed_body_parts){&n->setup, n->start, n->parameters, random}, error);
    if (!n->body || !init_heads(n, random, error))
        return NULL;
    const int capacity = n->body->capacity;
    n->batch = qed_batch_new(device, capacity, n->body->width, setup->recipe->pooling);
    n->seeds = g_new(uint32_t, capacity);
    n->seed_buffer =
        qed_parameters_keep(n->parameters, qed_buffer_new(device, qed_padded_size(capacity, 1)));
    qed_network_refresh(n);
    return g_steal_pointer(&n);
}

void qed_network_free(qed_network *network)
{
    if (!network)
        return;
    qed_batch_free(network->batch);
    g_free(network->seeds);
    qed_tuned_heads_free(network->heads);
    if (network->body)
        network->body->methods->free(network->body);
    qed_parameters_free(network->parameters);
    qed_tensors_free(network->start);
    g_free(network);
}

qed_parameters *qed_network_parameters(qed_network *network)
{
    return network->parameters;
}

void qed_network_refresh(qed_network *network)
{
    network->body->methods->refresh(network->body);
}

// One trip of some items through the network.
typedef struct {
    const GPtrArray *items;
    bool learns;
    long step;
    qed_see_outputs *see;
    void *context;
} trip;

static void add_item(qed_network *n, const trip *t, const qed_item *item)
{
    const uint64_t seed =
        qed_key_add(qed_key_add(qed_key_add(0, n->setup.recipe->seed), t->step), item->index);
    for (unsigned at = 0; at < item->window->ids->len; at++)
        n->seeds[n->batch->rows + at] = (uint32_t)qed_key_add(seed, at);
    qed_batch_reserve(n->batch, item->window);
}

// Runs the batch, whose items begin at `first`.
static bool run_batch(qed_network *n, const trip *t, unsigned first, GError **error)
{
    qed_batch *batch = n->batch;
    qed_body *body = n->body;
    const float rate = t->learns ? (float)n->setup.recipe->dropout : 0;
    const qed_dropout at_heads = {n->seed_buffer, HEAD_SITE, body->drops_states ? rate : 0};
    const qed_pass pass = {batch,
                           (qed_item **)t->items->pdata + first,
                           !t->learns,
                           n->seeds,
                           {n->seed_buffer, FIRST_BODY_SITE, rate}};
    qed_buffer_write(batch->device, n->seed_buffer, n->seeds, sizeof *n->seeds * batch->rows);
    qed_buffer *states = body->methods->forward(body, &pass, error);
    if (!states)
        return false;
    qed_tuned_heads_forward(n->heads, states, batch, at_heads);
    if (!qed_device_wait(batch->device, error))
        return false;
    for (int i = 0; i < batch->count; i++)
        t->see(t->context, pass.items[i], batch->tag_logits + qed_batch_logits_at(batch, i),
               &batch->hter[i]);
    if (t->learns)
        qed_tuned_heads_backward(n->heads, states, batch, at_heads, body->d_states);
    if (t->learns && body->d_states)
        body->methods->backward(body, &pass);
    return true;
}

static bool run(qed_network *n, const trip *t, GError **error)
{
    for (unsigned next = 0; next < t->items->len;) {
        const unsigned first = next;
        qed_batch_reset(n->batch);
        for (; next < t->items->len; next++) {
            const qed_item *item = t->items->pdata[next];
            if (!qed_batch_has_room(n->batch, item->window))
                break;
            add_item(n, t, item);
        }
        if (!run_batch(n, t, first, error))
            return false;
    }
    return true;
}

typedef struct {
    const qed_objective *objective;
    double loss;
} reckoning;

static void take_loss(void *context, const qed_item *item, float *tag_logits, float *hter)
{
    reckoning *r = context;
    r->loss += qed_take_loss(r->objective, item, tag_logits, hter);
}

bool qed_network_learn(qed_network *network, const GPtrArray *items, const qed_objective *objective,
                       long step, double *loss, GError **error)
{
    reckoning r = {objective, 0};
    const bool done = run(network, &(trip){items, true, step, take_loss, &r}, error);
    *loss = r.loss;
    return done;
}

bool qed_network_predict(qed_network *network, const GPtrArray *items, qed_see_outputs *see,
                         void *context, GError **error)
{
    return run(network, &(trip){items, false, 0, see, context}, error);
}

qed_tensors *qed_network_export(const qed_network *network, GError **error)
{
    g_autoptr(qed_tensors) out = qed_tensors_borrow(network->start);
    const bool done = qed_tuned_heads_export(network->heads, out, error) &&
                      network->body->methods->export(network->body, out, error);
    return done ? g_steal_pointer(&out) : NULL;
}
