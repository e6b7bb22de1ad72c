#include "host/training/network.h"

#include "host/base/floats.h"
#include "host/training/tuned_encoder.h"
#include "host/training/tuned_heads.h"

enum { HEAD_SITE, FIRST_ENCODER_SITE };

// The heads' L2 penalty is this over the number of pairs: a fixed prior, which data outweighs.
static const double HEAD_PRIOR = 40;

struct qed_network {
    qed_network_setup setup;
    qed_tensors *start; // with the moments of this corpus
    qed_parameters *parameters;
    qed_backend *backend;
    qed_tuned_encoder *encoder;           // or else, for a frozen one:
    qed_spool *train_states, *dev_states; // its output, made once
    qed_tuned_heads *heads;
    qed_batch *batch;
    uint32_t *seeds;
    qed_buffer *seed_buffer, *mix, *d_mix;
};

static bool init_frozen(qed_network *n, GError **error)
{
    const qed_network_setup *s = &n->setup;
    return (n->train_states = qed_spool_new(s->scratch_folder, error)) &&
           (n->dev_states = qed_spool_new(s->scratch_folder, error)) &&
           qed_cache_states(&s->encoding, s->precision, s->train, n->train_states, error) &&
           qed_cache_states(&s->encoding, s->precision, s->dev, n->dev_states, error);
}

static bool init_tuned(qed_network *n, GRand *random, GError **error)
{
    const qed_encoding *encoding = &n->setup.encoding;
    const qed_config *config = &encoding->weights.pretrained->config;
    n->backend = qed_backend_choose(encoding->device, n->setup.precision, encoding->gemm,
                                    qed_encoder_shape(config), error);
    if (!n->backend)
        return false;
    const size_t size = qed_padded_size(QED_TRAINING_TOKENS, config->width);
    n->mix = qed_parameters_keep(n->parameters, qed_buffer_new(encoding->device, size));
    n->d_mix = qed_parameters_keep(n->parameters, qed_buffer_new(encoding->device, size));
    const qed_workshop workshop = {.weights = &encoding->weights,
                                   .recipe = n->setup.recipe,
                                   .backend = n->backend,
                                   .parameters = n->parameters,
                                   .random = random};
    n->encoder = qed_tuned_encoder_new(&workshop, encoding->layer_mix, QED_TRAINING_TOKENS,
                                       n->setup.recompute, error);
    return n->encoder != NULL;
}

static bool init_heads(qed_network *n, const float *standardiser, GRand *random, GError **error)
{
    const qed_network_setup *s = &n->setup;
    qed_head_setup heads = {
        .start = n->start,
        .standardiser = standardiser,
        .rate = (float)s->recipe->head_rate,
        .penalty = n->encoder ? 0 : (float)(HEAD_PRIOR / (double)qed_corpus_count(s->train)),
        .random = random,
    };
    for (int output = 0; output < QED_OUTPUTS; output++)
        heads.means[output] = qed_corpus_mean(s->train, output);
    n->heads =
        qed_tuned_heads_new(n->parameters, n->batch->width, QED_TRAINING_TOKENS, &heads, error);
    return n->heads != NULL;
}

qed_network *qed_network_new(const qed_network_setup *setup, GError **error)
{
    qed_device *device = setup->encoding.device;
    const int width = setup->encoding.weights.pretrained->config.width;
    g_autoptr(qed_network) n = g_new(qed_network, 1);
    *n = (qed_network){
        .setup = *setup,
        .start = qed_tensors_borrow(setup->encoding.weights.own),
        .parameters = qed_parameters_new(device),
        .batch = qed_batch_new(device, QED_TRAINING_TOKENS, width, setup->recipe->pooling),
        .seeds = g_new(uint32_t, QED_TRAINING_TOKENS),
    };
    n->seed_buffer = qed_parameters_keep(
        n->parameters, qed_buffer_new(device, qed_padded_size(QED_TRAINING_TOKENS, 1)));
    n->setup.encoding.weights.own = n->start;
    n->setup.encoding.weights.own_digest = NULL;

    g_autofree float *standardiser = g_new(float, 2 * (size_t)width);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)setup->recipe->seed);
    const bool ready =
        qed_calibrate(&n->setup.encoding, setup->train, n->start, standardiser, error) &&
        (setup->recipe->tuning == QED_TUNE_NOTHING ? init_frozen(n, error)
                                                   : init_tuned(n, random, error)) &&
        init_heads(n, standardiser, random, error);
    if (!ready)
        return NULL;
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
    qed_tuned_encoder_free(network->encoder);
    qed_spool_free(network->train_states);
    qed_spool_free(network->dev_states);
    qed_backend_free(network->backend);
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
    if (network->encoder)
        qed_tuned_encoder_refresh(network->encoder);
}

// One round of SplitMix64.
static uint64_t stir(uint64_t state, uint64_t more)
{
    state += (more + 1) * 0x9e3779b97f4a7c15;
    state = (state ^ state >> 30) * 0xbf58476d1ce4e5b9;
    state = (state ^ state >> 27) * 0x94d049bb133111eb;
    return state ^ state >> 31;
}

// One trip of some items through the network.
typedef struct {
    const GPtrArray *items;
    const qed_spool *states;
    bool learns;
    long step;
    qed_see_outputs *see;
    void *context;
} trip;

static bool add_item(qed_network *n, const trip *t, const qed_item *item, GError **error)
{
    const uint64_t seed = stir(stir(stir(0, n->setup.recipe->seed), t->step), item->index);
    for (unsigned at = 0; at < item->window->ids->len; at++)
        n->seeds[n->batch->rows + at] = (uint32_t)stir(seed, at);
    if (n->encoder)
        return qed_batch_add(n->batch, n->setup.encoding.weights.pretrained, item->window, error);
    g_autofree uint16_t *halves = qed_spool_get(t->states, item->index, error);
    float *states = qed_batch_reserve(n->batch, item->window);
    for (size_t i = 0; halves && i < (size_t)item->window->ids->len * n->batch->width; i++)
        states[i] = qed_from_f16(halves[i]);
    return halves != NULL;
}

// Runs the batch, whose items begin at `first`.
static bool run_batch(qed_network *n, const trip *t, unsigned first, GError **error)
{
    qed_batch *batch = n->batch;
    const float rate = t->learns ? (float)n->setup.recipe->dropout : 0;
    const qed_dropout at_heads = {n->seed_buffer, HEAD_SITE, rate};
    const qed_dropout in_encoder = {n->seed_buffer, FIRST_ENCODER_SITE, rate};
    qed_buffer *states = n->encoder ? n->mix : batch->hidden;
    qed_batch_upload(batch);
    qed_buffer_write(batch->device, n->seed_buffer, n->seeds, sizeof *n->seeds * batch->rows);
    if (n->encoder)
        qed_tuned_encoder_forward(n->encoder, batch, in_encoder, states);
    qed_tuned_heads_forward(n->heads, states, batch, at_heads);
    if (!qed_device_wait(batch->device, error))
        return false;
    for (int i = 0; i < batch->count; i++)
        t->see(t->context, t->items->pdata[first + i],
               batch->tag_logits + qed_batch_logits_at(batch, i), &batch->hter[i]);
    if (t->learns)
        qed_tuned_heads_backward(n->heads, states, batch, at_heads, n->d_mix);
    if (t->learns && n->encoder)
        qed_tuned_encoder_backward(n->encoder, batch, in_encoder, n->d_mix);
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
            if (!add_item(n, t, item, error))
                return false;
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
    const bool done =
        run(network, &(trip){items, network->train_states, true, step, take_loss, &r}, error);
    *loss = r.loss;
    return done;
}

bool qed_network_predict(qed_network *network, const GPtrArray *items, qed_see_outputs *see,
                         void *context, GError **error)
{
    return run(network, &(trip){items, network->dev_states, false, 0, see, context}, error);
}

qed_tensors *qed_network_export(const qed_network *network, GError **error)
{
    g_autoptr(qed_tensors) out = qed_tensors_borrow(network->start);
    const bool done = qed_tuned_heads_export(network->heads, out, error) &&
                      (!network->encoder || qed_tuned_encoder_export(network->encoder, out, error));
    return done ? g_steal_pointer(&out) : NULL;
}
