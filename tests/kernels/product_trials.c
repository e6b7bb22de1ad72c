#include "device/ops/elements.h"
#include "device/ops/low_rank.h"
#include "device/ops/rows.h"
#include "tests/kernels/training_trials.h"
#include "tests/support/products.h"
#include "tests/support/twin.h"

static twin *padded_matrix(qed_device *device, int rows, int width, unsigned seed)
{
    return random_twin(device, qed_padded_size(rows, width) / sizeof(float), seed);
}

double trial_factor_reduce(qed_backend *backend, qed_trial_shape shape)
{
    qed_device *device = backend->device;
    const size_t rank = shape.head_width, width = shape.width;
    g_autoptr(twin) x = padded_matrix(device, shape.rows, shape.width, 1);
    g_autoptr(twin) reduced = padded_matrix(device, shape.rows, shape.head_width, 2);
    g_autoptr(twin) values = random_twin(device, rank * width, 3);
    g_autoptr(twin) copy = random_twin(device, rank * width, 4);
    const qed_factor factor = {device, shape.head_width, shape.width, values->buffer,
                               NULL,   copy->buffer};
    qed_factor_refresh(&factor);
    qed_factor_reduce(&factor, x->buffer, shape.rows, reduced->buffer);
    set_product(as_stored(x->host, width), transposed(values->host, width), shape.rows, width, rank,
                reduced->host);
    reduced->count = shape.rows * rank; // the padding may hold anything
    return twin_error(reduced);
}

double trial_factor_gradient(qed_backend *backend, qed_trial_shape shape)
{
    qed_device *device = backend->device;
    const size_t rank = shape.head_width, width = shape.width;
    g_autoptr(twin) x = padded_matrix(device, shape.rows, shape.width, 1);
    g_autoptr(twin) reduced = padded_matrix(device, shape.rows, shape.head_width, 2);
    g_autoptr(twin) gradient = random_twin(device, rank * width, 3);
    const qed_factor factor = {device, shape.head_width, shape.width, NULL, gradient->buffer, NULL};
    qed_factor_add_gradient(&factor, reduced->buffer, x->buffer, shape.rows);
    add_product(transposed(reduced->host, rank), as_stored(x->host, width), rank, shape.rows, width,
                gradient->host);
    return twin_error(gradient);
}

// Packed weights, and room for their operand.
typedef struct {
    qed_linear linear;
    qed_operand operand;
} layer;

static layer *layer_new(qed_backend *backend, qed_matrix weights, int rows, int inputs)
{
    layer *made = g_new(layer, 1);
    made->linear = (qed_linear){backend, weights.transposed ? weights.columns : weights.rows,
                                inputs, false, NULL};
    made->linear.packed = qed_buffer_new(backend->device, qed_linear_packed_size(&made->linear));
    made->operand = (qed_operand){
        &made->linear, qed_buffer_new(backend->device, qed_operand_size(&made->linear, rows))};
    qed_linear_repack(&made->linear, weights, NULL, NULL);
    return made;
}

static void layer_free(layer *old)
{
    qed_buffer_free(old->linear.packed);
    qed_buffer_free(old->operand.rows);
    g_free(old);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(layer, layer_free)

// y = x * weights, plus a low-rank term of the shape's rank.
static double product_error(qed_backend *backend, qed_trial_shape shape, bool turned,
                            qed_destination how)
{
    qed_device *device = backend->device;
    const int rows = shape.rows, n = shape.outputs, k = shape.width, rank = shape.head_width;
    g_autoptr(twin) x = random_twin(device, (size_t)rows * k, 1);
    g_autoptr(twin) weights = random_twin(device, (size_t)n * k, 2);
    g_autoptr(twin) reduced = padded_matrix(device, rows, MAX(rank, 1), 3);
    g_autoptr(twin) expansion = random_twin(device, (size_t)MAX(rank, 1) * n, 4);
    g_autoptr(twin) y = random_twin(device, (size_t)rows * n, 5);
    const qed_matrix matrix = {weights->buffer, turned ? k : n, turned ? n : k, turned};
    g_autoptr(layer) only = layer_new(backend, matrix, rows, k);
    qed_to_operand(x->buffer, rows, only->operand);
    qed_linear_run(only->operand, (qed_low_rank){reduced->buffer, expansion->buffer, rank}, rows,
                   how, y->buffer);
    set_product(as_stored(x->host, k),
                turned ? as_stored(weights->host, n) : transposed(weights->host, k), rows, k, n,
                y->host);
    add_product(as_stored(reduced->host, rank), as_stored(expansion->host, n), rows, rank, n,
                y->host);
    for (size_t i = 0; i < y->count && how == QED_SET_RELU; i++)
        y->host[i] = MAX(y->host[i], 0);
    return twin_error(y);
}

double trial_fused_low_rank(qed_backend *backend, qed_trial_shape shape)
{
    return product_error(backend, shape, false, QED_SET_ROWS);
}

double trial_transposed_weights(qed_backend *backend, qed_trial_shape shape)
{
    return product_error(backend, shape, true, QED_SET_ROWS);
}

double trial_relu(qed_backend *backend, qed_trial_shape shape)
{
    return product_error(backend, shape, false, QED_SET_RELU);
}

// gradient += dy' * x. The sum runs over the rows, whose padding must not count.
double trial_weight_gradient(qed_backend *backend, qed_trial_shape shape)
{
    qed_device *device = backend->device;
    const int rows = shape.rows, n = shape.outputs, k = shape.width;
    const int depth = (rows + QED_WIDTH_STEP - 1) / QED_WIDTH_STEP * QED_WIDTH_STEP;
    g_autoptr(twin) x = padded_matrix(device, rows, k, 1);
    g_autoptr(twin) dy = padded_matrix(device, rows, n, 2);
    g_autoptr(twin) gradient = random_twin(device, (size_t)n * k, 3);
    g_autoptr(layer) inputs = layer_new(backend, (qed_matrix){x->buffer, rows, k, true}, n, depth);
    qed_matrix_to_operand((qed_matrix){dy->buffer, rows, n, true}, inputs->operand);
    qed_linear_add(inputs->operand, n, gradient->buffer);
    add_product(transposed(dy->host, n), as_stored(x->host, k), n, rows, k, gradient->host);
    return twin_error(gradient);
}
