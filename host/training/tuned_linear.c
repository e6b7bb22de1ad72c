#include "host/training/tuned_linear.h"

#include "device/ops/elements.h"
#include "device/ops/rows.h"
#include "device/random.h"

#include <math.h>

// The factor that starts at zero has further to go (Hayou et al., 2024).
static const float SECOND_FACTOR_RATE = 4;

static qed_buffer *scratch(const qed_workshop *workshop, size_t size)
{
    return qed_parameters_keep(workshop->parameters,
                               qed_buffer_new(workshop->backend->device, size));
}

// The weights' gradient is a linear layer too: its weights are the inputs, summed over the rows.
static qed_linear over_rows(qed_backend *backend, int inputs, int rows, qed_buffer *packed)
{
    return (qed_linear){backend, inputs, qed_round_up(rows, QED_WIDTH_STEP), false, packed};
}

static size_t row_operand_size(const qed_workshop *workshop, int widest, int capacity)
{
    return qed_operand_size(&(qed_linear){workshop->backend, widest, widest, false, NULL},
                            capacity);
}

void qed_workshop_prepare_full(qed_workshop *workshop, int widest, int capacity)
{
    const qed_linear by_columns = over_rows(workshop->backend, widest, capacity, NULL);
    workshop->operand = scratch(workshop, MAX(row_operand_size(workshop, widest, capacity),
                                              qed_operand_size(&by_columns, widest)));
    workshop->packed_inputs = scratch(workshop, qed_linear_packed_size(&by_columns));
}

void qed_workshop_prepare(qed_workshop *workshop, int capacity)
{
    const qed_config *config = &workshop->weights->pretrained->config;
    const int widest = MAX(3 * config->width, config->inner_width);
    if (workshop->recipe->tuning == QED_TUNE_ALL) {
        qed_workshop_prepare_full(workshop, widest, capacity);
        return;
    }
    workshop->operand = scratch(workshop, row_operand_size(workshop, widest, capacity));
    // An adapter that is trained on keeps its rank.
    const size_t had =
        qed_tensors_shape(workshop->weights->own, qed_linear_tensor(0, QED_QKV, "lora_a").text)
            .rows;
    workshop->rank = had > 0 && had % QED_RANK_STEP == 0 ? (int)had : workshop->recipe->rank;
    workshop->d_reduced = scratch(workshop, qed_padded_size(capacity, workshop->rank));
}

static qed_parameter *init_factor(const qed_workshop *workshop, qed_tensor_name name, int width,
                                  bool is_first, qed_factor *factor, GError **error)
{
    const qed_shape shape = {workshop->rank, width};
    const qed_tensors *own = workshop->weights->own;
    g_autofree float *values = qed_random_floats(workshop->random, shape.rows * shape.columns, 0,
                                                 is_first ? sqrtf(3 / (float)width) : 0);
    if (qed_tensors_shape(own, name.text).rows > 0 &&
        !qed_tensors_read(own, name.text, shape, values, error))
        return NULL;
    const float rate = (float)workshop->recipe->rate * (is_first ? 1 : SECOND_FACTOR_RATE);
    qed_parameter *parameter =
        qed_parameters_add(workshop->parameters, name.text, shape, values, rate);
    *factor = (qed_factor){workshop->backend->device,
                           workshop->rank,
                           width,
                           parameter->adam.values,
                           parameter->adam.gradient,
                           scratch(workshop, sizeof(float) * parameter->adam.count)};
    return parameter;
}

static void pack(const qed_tuned_linear *linear, qed_buffer *weights, qed_buffer *bias,
                 qed_buffer *moments)
{
    const int n = linear->forward.outputs, k = linear->forward.inputs;
    qed_linear_repack(&linear->forward, (qed_matrix){weights, n, k, false}, bias, moments);
    qed_linear_repack(&linear->backward, (qed_matrix){weights, n, k, true}, NULL, NULL);
}

static bool init_adapter(qed_tuned_linear *linear, int layer, qed_linear_role role,
                         const float *weights, const float *bias, GError **error)
{
    const qed_workshop *workshop = linear->workshop;
    qed_device *device = workshop->backend->device;
    const int n = linear->forward.outputs, k = linear->forward.inputs;
    g_autofree float *moments = g_new(float, 2 * (size_t)k);
    if (!qed_weights_moments(workshop->weights, layer, role, moments, error))
        return false;
    g_autoptr(qed_buffer) w = qed_buffer_copy(device, weights, sizeof(float) * n * k);
    g_autoptr(qed_buffer) b = qed_buffer_copy(device, bias, sizeof(float) * n);
    g_autoptr(qed_buffer) m = qed_buffer_copy(device, moments, sizeof(float[2]) * k);
    pack(linear, w, b, m);
    return (linear->trained[0] = init_factor(workshop, qed_linear_tensor(layer, role, "lora_a"), k,
                                             true, &linear->a, error)) &&
           (linear->trained[1] = init_factor(workshop, qed_linear_tensor(layer, role, "lora_b"), n,
                                             false, &linear->b, error));
}

static qed_tuned_linear shaped(const qed_workshop *workshop, qed_backend *backend, int n, int k)
{
    qed_tuned_linear linear = {
        .workshop = workshop,
        .forward = {backend, n, k, false, NULL},
        .backward = {backend, k, n, false, NULL},
    };
    linear.forward.packed = scratch(workshop, qed_linear_packed_size(&linear.forward));
    linear.backward.packed = scratch(workshop, qed_linear_packed_size(&linear.backward));
    return linear;
}

qed_tuned_linear qed_tuned_linear_of(const qed_workshop *workshop, qed_backend *backend,
                                     qed_parameter *weight, qed_parameter *bias)
{
    qed_tuned_linear linear =
        shaped(workshop, backend, (int)weight->shape.rows, (int)weight->shape.columns);
    linear.trained[0] = weight;
    linear.trained[1] = bias;
    return linear;
}

bool qed_tuned_linear_init(qed_tuned_linear *linear, const qed_workshop *workshop, int layer,
                           qed_linear_role role, GError **error)
{
    const qed_config *config = &workshop->weights->pretrained->config;
    const int n = qed_config_outputs(config, role), k = qed_config_inputs(config, role);
    *linear = shaped(workshop, workshop->backend, n, k);
    g_autofree float *weights = g_new(float, (size_t)n *k);
    g_autofree float *bias = g_new(float, n);
    if (!qed_weights_linear(workshop->weights, layer, role, workshop->rank == 0, weights, bias,
                            error))
        return false;
    if (workshop->rank > 0)
        return init_adapter(linear, layer, role, weights, bias, error);
    const float rate = (float)workshop->recipe->rate;
    linear->trained[0] =
        qed_parameters_add(workshop->parameters, qed_linear_tensor(layer, role, "weight").text,
                           (qed_shape){n, k}, weights, rate);
    linear->trained[1] =
        qed_parameters_add(workshop->parameters, qed_linear_tensor(layer, role, "bias").text,
                           (qed_shape){1, n}, bias, rate);
    return true;
}

void qed_tuned_linear_refresh(const qed_tuned_linear *linear)
{
    if (linear->workshop->rank == 0) {
        const qed_parameter *bias = linear->trained[1];
        pack(linear, linear->trained[0]->adam.values, bias ? bias->adam.values : NULL, NULL);
        return;
    }
    qed_factor_refresh(&linear->a);
    qed_factor_refresh(&linear->b);
}

// Forward and backward are the same product, with the weights and the factors turned round.
static void apply(const qed_workshop *workshop, const qed_linear *linear, const qed_factor *second,
                  qed_linear_input input, qed_destination how, qed_buffer *out)
{
    const qed_operand operand = {linear, workshop->operand};
    qed_to_operand(input.x, input.rows, operand);
    qed_linear_run(operand, (qed_low_rank){input.reduced, second->values, workshop->rank},
                   input.rows, how, out);
}

void qed_tuned_linear_forward(const qed_tuned_linear *linear, qed_linear_input input,
                              qed_destination how, qed_buffer *y)
{
    if (linear->workshop->rank > 0)
        qed_factor_reduce(&linear->a, input.x, input.rows, input.reduced);
    apply(linear->workshop, &linear->forward, &linear->b, input, how, y);
}

static void add_full_gradient(const qed_tuned_linear *linear, qed_linear_input input,
                              qed_buffer *dy)
{
    const qed_workshop *workshop = linear->workshop;
    const int n = linear->forward.outputs, k = linear->forward.inputs, rows = input.rows;
    const qed_linear product = over_rows(workshop->backend, k, rows, workshop->packed_inputs);
    const qed_operand operand = {&product, workshop->operand};
    if (linear->trained[1])
        qed_add_column_sums((qed_extent){workshop->backend->device, rows, n}, dy,
                            linear->trained[1]->adam.gradient, 0);
    qed_matrix_to_operand((qed_matrix){dy, rows, n, true}, operand);
    qed_linear_repack(&product, (qed_matrix){input.x, rows, k, true}, NULL, NULL);
    qed_linear_add(operand, n, linear->trained[0]->adam.gradient);
}

void qed_tuned_linear_backward(const qed_tuned_linear *linear, qed_linear_input input,
                               qed_buffer *dy, qed_destination how, qed_buffer *dx)
{
    const qed_workshop *workshop = linear->workshop;
    if (workshop->rank > 0) {
        qed_factor_reduce(&linear->b, dy, input.rows, workshop->d_reduced);
        qed_factor_add_gradient(&linear->b, input.reduced, dy, input.rows);
        qed_factor_add_gradient(&linear->a, workshop->d_reduced, input.x, input.rows);
    } else {
        add_full_gradient(linear, input, dy);
    }
    if (dx)
        apply(workshop, &linear->backward, &linear->a,
              (qed_linear_input){dy, workshop->d_reduced, input.rows}, how, dx);
}

bool qed_tuned_linear_export(const qed_tuned_linear *linear, qed_tensors *out, GError **error)
{
    qed_device *device = linear->workshop->backend->device;
    const qed_storage storage = linear->workshop->rank > 0 ? QED_STORE_F16 : QED_STORE_F32;
    return qed_parameter_export(device, linear->trained[0], storage, out, error) &&
           qed_parameter_export(device, linear->trained[1], storage, out, error);
}
