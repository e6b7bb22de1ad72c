#include "device/ops/trial.h"

#include "device/ops/gru.h"
#include "device/ops/layer.h"
#include "device/ops/reference.h"

#include <math.h>
#include <string.h>

double qed_trial_tolerance(qed_precision precision)
{
    return (const double[QED_PRECISIONS]){5e-6, 8e-3, 2.5e-2}[precision];
}

// A layer with random weights, and room for its operand.
typedef struct {
    qed_linear linear;
    qed_operand operand;
    float *weights, *bias;
    int rows;
} layer;

static layer *layer_new(qed_linear linear, int rows, GRand *random)
{
    const size_t n = (size_t)linear.outputs, k = (size_t)linear.inputs;
    layer *made = g_new0(layer, 1);
    made->linear = linear;
    made->rows = rows;
    made->weights = qed_random_floats(random, n * k, 0, 2 / sqrtf((float)k));
    made->bias = qed_random_floats(random, n, 0, 0.2F);
    g_autofree float *moments = qed_random_floats(random, 2 * k, 0.2F, 0.1F);
    qed_linear_pack(&made->linear, made->weights, made->bias, moments);
    made->operand.layer = &made->linear;
    made->operand.rows = qed_buffer_new(linear.backend->device, qed_operand_size(&linear, rows));
    return made;
}

static void layer_free(layer *old)
{
    qed_buffer_free(old->linear.packed);
    qed_buffer_free(old->operand.rows);
    g_free(old->weights);
    g_free(old->bias);
    g_free(old);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(layer, layer_free)

static float *expected_outputs(const layer *of, const float *x)
{
    float *y = g_new(float, (size_t)of->rows * of->linear.outputs);
    qed_reference_linear(x, of->weights, of->bias, y, of->rows, of->linear.outputs,
                         of->linear.inputs);
    return y;
}

// Gives the layer a random operand, and returns it.
static float *feed(const layer *to, GRand *random)
{
    const size_t count = (size_t)to->rows * to->linear.inputs;
    float *x = qed_random_floats(random, count, 0.3F, 2);
    g_autoptr(qed_buffer) rows = qed_buffer_copy(to->linear.backend->device, x, sizeof *x * count);
    qed_to_operand(rows, to->rows, to->operand);
    return x;
}

// The error of adding the last layer's outputs to a residual, if its operand should hold `x`.
static double final_error(const layer *last, const float *x, GRand *random)
{
    qed_device *device = last->linear.backend->device;
    const size_t count = (size_t)last->rows * last->linear.outputs;
    g_autofree float *expected = expected_outputs(last, x);
    g_autofree float *actual = qed_random_floats(random, count, 0, 0.2F);
    for (size_t i = 0; i < count; i++)
        expected[i] += actual[i];
    g_autoptr(qed_buffer) out = qed_buffer_copy(device, actual, sizeof *actual * count);
    qed_linear_add(last->operand, last->rows, out);
    qed_buffer_read(device, out, actual, sizeof *actual * count);
    return qed_device_wait(device, NULL) ? qed_relative_error(actual, expected, count) : NAN;
}

double qed_trial_linear(qed_backend *backend, qed_trial_shape shape)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(layer) only = layer_new(
        (qed_linear){backend, shape.outputs, shape.width, false, NULL}, shape.rows, random);
    g_autofree float *x = feed(only, random);
    return final_error(only, x, random);
}

double qed_trial_gelu(qed_backend *backend, qed_trial_shape shape)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(layer) up = layer_new((qed_linear){backend, shape.outputs, shape.width, false, NULL},
                                    shape.rows, random);
    g_autoptr(layer) down = layer_new(
        (qed_linear){backend, QED_WIDTH_STEP, shape.outputs, true, NULL}, shape.rows, random);
    g_autofree float *x = feed(up, random);
    qed_linear_gelu(up->operand, shape.rows, down->operand);
    g_autofree float *inner = expected_outputs(up, x);
    qed_reference_gelu(inner, (size_t)shape.rows * shape.outputs);
    return final_error(down, inner, random);
}

double qed_trial_layer_norm(qed_backend *backend, qed_trial_shape shape)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    qed_device *device = backend->device;
    const size_t count = (size_t)shape.rows * shape.width, size = sizeof(float) * count;
    g_autoptr(layer) next = layer_new(
        (qed_linear){backend, shape.outputs, shape.width, false, NULL}, shape.rows, random);
    g_autofree float *x = qed_random_floats(random, count, 1, 2);
    g_autofree float *affine = qed_random_floats(random, 2 * (size_t)shape.width, 0.5F, 0.5F);
    g_autoptr(qed_buffer) parameters = qed_buffer_copy(device, affine, sizeof *x * 2 * shape.width);
    g_autoptr(qed_buffer) rows = qed_buffer_copy(device, x, size);
    g_autoptr(qed_buffer) mix = qed_buffer_new(device, size);
    const qed_norm norm = {backend, shape.width, 0.1F, parameters, 0};
    qed_layer_norm(&norm, rows, shape.rows, (qed_mix){mix, 0.25F}, next->operand);
    qed_reference_layer_norm(x, affine, norm.epsilon, shape.rows, shape.width);

    g_autofree float *normalised = g_new0(float, count);
    g_autofree float *mixed = g_new0(float, count);
    qed_buffer_read(device, rows, normalised, size);
    qed_buffer_read(device, mix, mixed, size);
    const double operand_error = final_error(next, x, random);
    for (size_t i = 0; i < count; i++)
        mixed[i] /= 0.25F;
    return operand_error + qed_relative_error(normalised, x, count) +
           qed_relative_error(mixed, x, count);
}

// The sequence of `shape.rows` lies between two short ones, which it must not see.
double qed_trial_attention(qed_backend *backend, qed_trial_shape shape)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    const int width = shape.width, rows = shape.rows + 4, ends[] = {0, 1, 1 + shape.rows, rows};
    g_autoptr(layer) in =
        layer_new((qed_linear){backend, 3 * width, width, false, NULL}, rows, random);
    g_autoptr(layer) out =
        layer_new((qed_linear){backend, shape.outputs, width, true, NULL}, rows, random);
    g_autofree float *x = feed(in, random);
    g_autofree float *qkv = expected_outputs(in, x);
    g_autofree float *attended = g_new(float, (size_t)rows *width);
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(qed_query_block));
    for (size_t i = 0; i + 1 < G_N_ELEMENTS(ends); i++) {
        qed_add_query_blocks(blocks, ends[i], ends[i + 1]);
        qed_reference_attention(qkv + (size_t)ends[i] * 3 * width,
                                attended + (size_t)ends[i] * width, ends[i + 1] - ends[i], width,
                                shape.head_width);
    }
    g_autoptr(qed_buffer) panels =
        qed_buffer_new(backend->device, qed_panels_size(&in->linear, rows));
    g_autoptr(qed_buffer) table =
        qed_buffer_copy(backend->device, blocks->data, sizeof(qed_query_block) * blocks->len);
    qed_linear_panels(in->operand, rows, panels);
    qed_attention(panels, &(qed_sequences){table, (int)blocks->len, rows}, shape.head_width,
                  out->operand);
    return final_error(out, attended, random);
}

static qed_layer random_layer(qed_backend *backend, qed_trial_shape shape, GRand *random)
{
    const int width = shape.width, inner = shape.outputs;
    const qed_linear linears[QED_LINEARS] = {{backend, 3 * width, width, false, NULL},
                                             {backend, width, width, true, NULL},
                                             {backend, inner, width, false, NULL},
                                             {backend, width, inner, true, NULL}};
    qed_layer made = {.head_width = shape.head_width};
    for (int role = 0; role < QED_LINEARS; role++) {
        g_autoptr(layer) each = layer_new(linears[role], 1, random);
        made.linears[role] = each->linear;
        qed_buffer_ref(each->linear.packed);
    }
    for (int i = 0; i < 2; i++) {
        g_autofree float *affine = qed_random_floats(random, 2 * (size_t)width, 0.5F, 0.5F);
        made.norms[i] =
            (qed_norm){backend, width, 0.1F,
                       qed_buffer_copy(backend->device, affine, sizeof(float[2]) * width), 0};
    }
    return made;
}

// Runs the layer twice, the first time into itself, and returns the mix of the two outputs.
static float *run_twice(const qed_layer *twice, const float *x, int rows, bool stepwise)
{
    qed_device *device = twice->norms->backend->device;
    const size_t size = sizeof(float) * rows * twice->norms->width;
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(qed_query_block));
    qed_add_query_blocks(blocks, 0, rows);
    g_autoptr(qed_buffer) table =
        qed_buffer_copy(device, blocks->data, sizeof(qed_query_block) * blocks->len);
    g_autoptr(qed_buffer) hidden = qed_buffer_copy(device, x, size);
    g_autoptr(qed_buffer) mix = qed_buffer_new(device, size);
    g_auto(qed_layer_room) room = qed_layer_room_new(twice, rows);
    room.stepwise = stepwise;
    const qed_sequences sequences = {table, (int)blocks->len, rows};
    qed_to_operand(hidden, rows, qed_layer_entrance(twice, &room));
    qed_layer_run(twice, twice, &room, &sequences, hidden, (qed_mix){mix, 0.5F});
    qed_layer_run(twice, NULL, &room, &sequences, hidden, (qed_mix){mix, 2});
    float *result = g_malloc0(size);
    qed_buffer_read(device, mix, result, size);
    qed_device_wait(device, NULL);
    return result;
}

double qed_trial_layer(qed_backend *backend, qed_trial_shape shape)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    const size_t count = (size_t)shape.rows * shape.width;
    g_auto(qed_layer) whole = random_layer(backend, shape, random);
    g_autofree float *x = qed_random_floats(random, count, 0.3F, 2);
    g_autofree float *fused = run_twice(&whole, x, shape.rows, false);
    g_autofree float *stepwise = run_twice(&whole, x, shape.rows, true);
    return qed_relative_error(fused, stepwise, count) == 0 ? 0 : 1;
}

enum { SEQUENCES = 8 };

GArray *qed_trial_spans(int longest, int *rows)
{
    GArray *spans = g_array_new(false, false, sizeof(qed_span));
    *rows = 0;
    for (int i = 0; i < SEQUENCES; i++) {
        const int length = i == 3 ? longest : 1 + i % longest;
        g_array_append_vals(spans, &(qed_span){*rows, *rows + length}, 1);
        *rows += length;
    }
    return spans;
}

// One direction of one sequence. `gates` and `states` begin at that direction's columns.
static void expect_states(const layer *recurrent, int units, qed_span span, bool reversed,
                          const float *gates, float *states)
{
    const size_t gate_width = qed_gru_width(units, QED_DIRECTIONS * QED_GATES);
    const size_t state_width = qed_gru_width(units, QED_DIRECTIONS);
    g_autofree float *state = g_new0(float, recurrent->linear.inputs);
    for (int step = 0; step < span.end - span.begin; step++) {
        const size_t row = reversed ? span.end - 1 - step : span.begin + step;
        g_autofree float *terms = expected_outputs(recurrent, state);
        qed_reference_gru_step(gates + row * gate_width, terms, state, units,
                               qed_gru_stride(units));
        memcpy(states + row * state_width, state, sizeof *state * units);
    }
}

double qed_trial_gru(qed_backend *backend, qed_trial_shape shape)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    g_autoptr(qed_backend) own = qed_backend_own(backend);
    int rows = 0;
    g_autoptr(GArray) spans = qed_trial_spans(shape.rows, &rows);
    const int units = shape.outputs;
    const size_t stride = qed_gru_stride(units), room = qed_gru_room(units, SEQUENCES);
    const size_t gate_count = (size_t)rows * qed_gru_width(units, QED_DIRECTIONS * QED_GATES);
    const size_t count = (size_t)rows * qed_gru_width(units, QED_DIRECTIONS);
    const qed_linear linear = {own, qed_gru_width(units, QED_GATES), qed_gru_width(units, 1), false,
                               NULL};
    g_autoptr(layer) ahead = layer_new(linear, 1, random);
    g_autoptr(layer) back = layer_new(linear, 1, random);
    g_autofree float *terms = qed_random_floats(random, gate_count, 0, 2);
    g_autofree float *expected = g_new0(float, count);
    for (int i = 0; i < SEQUENCES; i++) {
        const qed_span span = g_array_index(spans, qed_span, i);
        expect_states(ahead, units, span, false, terms, expected);
        expect_states(back, units, span, true, terms + QED_GATES * stride, expected + stride);
    }

    qed_device *device = own->device;
    g_autoptr(qed_buffer) gates = qed_buffer_copy(device, terms, sizeof *terms * gate_count);
    g_autoptr(qed_buffer) states = qed_buffer_new(device, sizeof(float) * count);
    g_autoptr(qed_buffer) operands = qed_buffer_new(device, room);
    g_autoptr(qed_buffer) products = qed_buffer_new(device, room);
    g_autoptr(qed_buffer) list = qed_spans_upload(device, spans).list;
    const qed_gru gru = {
        units, {{.forward = &ahead->linear}, {.forward = &back->linear}}, operands, products};
    qed_gru_forward(&gru, (qed_spans){list, SEQUENCES}, gates, states);
    g_autofree float *actual = g_new0(float, count);
    qed_buffer_read(device, states, actual, sizeof *actual * count);
    return qed_device_wait(device, NULL) ? qed_relative_error(actual, expected, count) : NAN;
}
