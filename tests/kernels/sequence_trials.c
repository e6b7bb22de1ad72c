#include "device/ops/conv.h"
#include "device/ops/gru.h"
#include "device/ops/reference.h"
#include "tests/kernels/training_trials.h"
#include "tests/support/products.h"
#include "tests/support/twin.h"

#include <math.h>
#include <string.h>

typedef struct {
    GArray *host; // of qed_span
    qed_spans device;
    size_t rows;
} sequences;

static sequences sequences_new(qed_device *device, int longest)
{
    int rows = 0;
    GArray *spans = qed_trial_spans(longest, &rows);
    return (sequences){spans, qed_spans_upload(device, spans), rows};
}

static void sequences_clear(sequences *old)
{
    g_array_unref(old->host);
    qed_buffer_free(old->device.list);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sequences, sequences_clear)

// Forward, adds each tap to the output that it belongs to. Backward, copies that output to it.
static void reference_taps(const qed_conv *conv, qed_span span, float *taps, float *out,
                           bool backward)
{
    taps += (size_t)span.begin * QED_CONV_TAPS * conv->filters;
    for (int from = span.begin; from < span.end; from++)
        for (int reach = 0; reach < QED_CONV_WIDTHS; reach++)
            for (int place = -reach; place <= reach; place++) {
                const int row = from - place;
                for (int f = 0; f < conv->filters && row >= span.begin && row < span.end; f++) {
                    float *output = &out[row * conv->out_width + reach * conv->filters + f];
                    if (backward)
                        taps[f] = *output;
                    else
                        *output += taps[f];
                }
                taps += conv->filters;
            }
}

static double convolution_error(qed_device *device, qed_trial_shape shape, bool backward)
{
    const qed_conv conv = {device, shape.outputs, shape.width};
    const size_t columns = (size_t)QED_CONV_WIDTHS * conv.filters;
    g_auto(sequences) all = sequences_new(device, shape.rows);
    g_autoptr(twin) taps = random_twin(device, all.rows * QED_CONV_TAPS * conv.filters, 1);
    g_autoptr(twin) out = random_twin(device, all.rows * conv.out_width, 2);
    g_autoptr(twin) bias = random_twin(device, columns, 3);
    if (backward) {
        qed_convolve_backward(&conv, all.device, out->buffer, taps->buffer);
        memset(taps->host, 0, sizeof(float) * taps->count);
    } else {
        qed_convolve(&conv, all.device, taps->buffer, bias->buffer, out->buffer);
        for (size_t row = 0; row < all.rows; row++)
            memcpy(out->host + row * conv.out_width, bias->host, sizeof(float) * columns);
    }
    for (unsigned i = 0; i < all.host->len; i++)
        reference_taps(&conv, g_array_index(all.host, qed_span, i), taps->host, out->host,
                       backward);
    for (size_t i = 0; i < out->count && !backward; i++)
        out->host[i] = i % conv.out_width < columns ? fmaxf(out->host[i], 0) : out->host[i];
    return twin_error(out) + twin_error(taps);
}

double trial_convolve(qed_backend *backend, qed_trial_shape shape)
{
    return convolution_error(backend->device, shape, false);
}

double trial_convolve_backward(qed_backend *backend, qed_trial_shape shape)
{
    return convolution_error(backend->device, shape, true);
}

// One direction of a GRU under training.
typedef struct {
    int units, reversed;
    qed_linear forward, backward;
    twin *weights, *bias, *previous, *d_terms;
} direction;

static qed_linear packed_layer(qed_backend *backend, qed_matrix weights, qed_buffer *bias)
{
    qed_linear layer = {backend, weights.transposed ? weights.columns : weights.rows,
                        weights.transposed ? weights.rows : weights.columns, false, NULL};
    layer.packed = qed_buffer_new(backend->device, qed_linear_packed_size(&layer));
    qed_linear_repack(&layer, weights, bias, NULL);
    return layer;
}

static direction direction_new(qed_backend *backend, int units, int reversed, size_t rows)
{
    qed_device *device = backend->device;
    const int n = qed_gru_width(units, QED_GATES), k = qed_gru_width(units, 1);
    const size_t count = (size_t)n * k;
    g_autoptr(GRand) random = g_rand_new_with_seed(reversed);
    twin *weights =
        twin_of(device, count, qed_random_floats(random, count, 0, 2 / sqrtf((float)units)));
    twin *bias = twin_of(device, n, qed_random_floats(random, n, 0, 0.5F));
    return (direction){
        units,
        reversed,
        packed_layer(backend, (qed_matrix){weights->buffer, n, k, false}, bias->buffer),
        packed_layer(backend, (qed_matrix){weights->buffer, n, k, true}, NULL),
        weights,
        bias,
        zero_twin(device, rows * k),
        zero_twin(device, rows * n)};
}

static void direction_clear(direction *old)
{
    qed_buffer_free(old->forward.packed);
    qed_buffer_free(old->backward.packed);
    twin_free(old->weights);
    twin_free(old->bias);
    twin_free(old->previous);
    twin_free(old->d_terms);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(direction, direction_clear)

static float *state_terms(const direction *d, const float *state)
{
    float *terms = g_new(float, d->forward.outputs);
    qed_reference_linear(state, d->weights->host, d->bias->host, terms, 1, d->forward.outputs,
                         d->forward.inputs);
    return terms;
}

// Turns the input's `terms` at a row into their gradient, and `d_state` into that of the state
// before.
static void reference_step_back(const direction *d, size_t row, float *terms, float *d_state)
{
    const int stride = qed_gru_stride(d->units), n = d->forward.outputs, k = d->forward.inputs;
    const float *before = d->previous->host + row * k;
    g_autofree float *own = state_terms(d, before);
    float *d_own = d->d_terms->host + row * n;
    for (int r = 0; r < stride; r++) {
        const int z = r + stride, c = z + stride;
        const double reset = 1 / (1 + exp(-(double)terms[r] - own[r]));
        const double update = 1 / (1 + exp(-(double)terms[z] - own[z]));
        const double candidate = tanh(terms[c] + reset * own[c]);
        const double d_after = r < d->units ? d_state[r] : 0;
        const double d_inner = d_after * (1 - update) * (1 - candidate * candidate);
        terms[r] = d_own[r] = (float)(d_inner * own[c] * reset * (1 - reset));
        terms[z] = d_own[z] = (float)(d_after * (before[r] - candidate) * update * (1 - update));
        terms[c] = (float)d_inner;
        d_own[c] = (float)(d_inner * reset);
        d_state[r] = (float)(d_after * update);
    }
    add_product(as_stored(d_own, n), as_stored(d->weights->host, k), 1, n, k, d_state);
}

static void reference_both_ways(const direction *d, qed_span span, float *gates,
                                const float *d_states)
{
    const size_t stride = qed_gru_stride(d->units), k = d->forward.inputs;
    const size_t gate_width = qed_gru_width(d->units, QED_DIRECTIONS * QED_GATES);
    const size_t state_width = qed_gru_width(d->units, QED_DIRECTIONS);
    g_autofree float *state = g_new0(float, k);
    g_autofree float *d_state = g_new0(float, k);
    gates += stride * QED_GATES * d->reversed;
    d_states += stride * d->reversed;
    for (int step = 0; step < span.end - span.begin; step++) {
        const size_t row = d->reversed ? span.end - 1 - step : span.begin + step;
        memcpy(d->previous->host + row * k, state, sizeof *state * k);
        g_autofree float *own = state_terms(d, state);
        qed_reference_gru_step(gates + row * gate_width, own, state, d->units, (int)stride);
    }
    for (int step = 0; step < span.end - span.begin; step++) {
        const size_t row = d->reversed ? span.begin + step : span.end - 1 - step;
        for (int i = 0; i < d->units; i++)
            d_state[i] += d_states[row * state_width + i];
        reference_step_back(d, row, gates + row * gate_width, d_state);
    }
}

static qed_gru_direction on_device(const direction *d)
{
    return (qed_gru_direction){&d->forward, &d->backward, d->previous->buffer, d->d_terms->buffer};
}

double trial_gru_both_ways(qed_backend *backend, qed_trial_shape shape)
{
    g_autoptr(qed_backend) own = qed_backend_own(backend);
    qed_device *device = own->device;
    const int units = shape.outputs;
    g_auto(sequences) all = sequences_new(device, shape.rows);
    g_auto(direction) ahead = direction_new(own, units, false, all.rows);
    g_auto(direction) back = direction_new(own, units, true, all.rows);
    const size_t count = all.rows * qed_gru_width(units, QED_DIRECTIONS);
    g_autoptr(twin) gates =
        random_twin(device, all.rows * qed_gru_width(units, QED_DIRECTIONS * QED_GATES), 1);
    g_autoptr(twin) d_states = random_twin(device, count, 2);
    g_autoptr(qed_buffer) states = qed_buffer_new(device, sizeof(float) * count);
    g_autoptr(qed_buffer) operands = qed_buffer_new(device, qed_gru_room(units, all.device.count));
    g_autoptr(qed_buffer) products = qed_buffer_new(device, qed_gru_room(units, all.device.count));
    const qed_gru gru = {units, {on_device(&ahead), on_device(&back)}, operands, products};
    qed_gru_forward(&gru, all.device, gates->buffer, states);
    qed_gru_backward(&gru, all.device, gates->buffer, d_states->buffer);
    for (unsigned i = 0; i < all.host->len; i++) {
        const qed_span span = g_array_index(all.host, qed_span, i);
        reference_both_ways(&ahead, span, gates->host, d_states->host);
        reference_both_ways(&back, span, gates->host, d_states->host);
    }
    const double errors = twin_error(gates) + twin_error(ahead.d_terms) + twin_error(back.d_terms) +
                          twin_error(ahead.previous) + twin_error(back.previous);
    return errors / 5;
}
