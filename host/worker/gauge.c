#include "host/worker/gauge.h"

#include "device/ops/rows.h"

// Rows and weights repeat, so that the host needs to work out only a few outputs.
enum { WIDTH = 768, ROW_PERIOD = 7, WEIGHT_PERIOD = 5, CPU_ROWS = 384, OTHER_ROWS = 2304 };
enum { TRIES = 10, PRODUCTS_A_TRY = 2 };

struct qed_gauge {
    qed_device *device;
    int rows;
    qed_linear linear;
    qed_buffer *operand, *out;
};

// Small whole numbers, whose sums are exact in any order.
static float entry(size_t row, size_t column, size_t period)
{
    return (float)((row % period + 1) * (column + period) % 11) - 5;
}

static float *make_matrix(size_t rows, size_t period)
{
    float *matrix = g_new(float, rows *WIDTH);
    for (size_t i = 0; i < rows * WIDTH; i++)
        matrix[i] = entry(i / WIDTH, i % WIDTH, period);
    return matrix;
}

static void multiply(const qed_gauge *gauge)
{
    qed_linear_add((qed_operand){&gauge->linear, gauge->operand}, gauge->rows, gauge->out);
}

bool qed_gauge_check(qed_gauge *gauge, GError **error)
{
    const size_t count = (size_t)gauge->rows * WIDTH;
    g_autofree float *actual = g_new(float, count);
    qed_buffer_zero(gauge->device, gauge->out, sizeof(float) * count);
    multiply(gauge);
    qed_buffer_read(gauge->device, gauge->out, actual, sizeof(float) * count);
    if (!qed_device_wait(gauge->device, error))
        return false;
    float expected[ROW_PERIOD][WEIGHT_PERIOD] = {0};
    for (size_t row = 0; row < ROW_PERIOD; row++)
        for (size_t output = 0; output < WEIGHT_PERIOD; output++)
            for (size_t k = 0; k < WIDTH; k++)
                expected[row][output] +=
                    entry(row, k, ROW_PERIOD) * entry(output, k, WEIGHT_PERIOD);
    const qed_device_info *info = qed_device_describe(gauge->device);
    for (size_t i = 0; i < count; i++)
        if (actual[i] != expected[i / WIDTH % ROW_PERIOD][i % WIDTH % WEIGHT_PERIOD])
            return qed_device_fail(error, QED_DEVICE_FAULT,
                                   "device %u (%s) gets a known matrix product wrong", info->index,
                                   info->name);
    return true;
}

qed_gauge *qed_gauge_new(qed_compute compute, GError **error)
{
    qed_device *device = compute.device;
    const qed_model_shape smallest = {QED_WIDTH_STEP, QED_WIDTH_STEP, QED_WIDTH_STEP};
    qed_backend *backend = qed_backend_choose(device, QED_F32, compute.gemm, smallest, error);
    if (!backend)
        return NULL;
    const int rows = qed_device_describe(device)->kind == QED_CPU ? CPU_ROWS : OTHER_ROWS;
    g_autofree float *x = make_matrix(rows, ROW_PERIOD);
    g_autofree float *weights = make_matrix(WIDTH, WEIGHT_PERIOD);
    g_autofree float *bias = g_new0(float, WIDTH);
    g_autoptr(qed_gauge) gauge = g_new(qed_gauge, 1);
    *gauge = (qed_gauge){
        .device = device,
        .rows = rows,
        .linear = {.backend = backend, .outputs = WIDTH, .inputs = WIDTH},
        .out = qed_buffer_copy(device, x, sizeof(float) * rows * WIDTH),
    };
    qed_linear_pack(&gauge->linear, weights, bias, NULL);
    gauge->operand = qed_buffer_new(device, qed_operand_size(&gauge->linear, rows));
    qed_to_operand(gauge->out, rows, (qed_operand){&gauge->linear, gauge->operand});
    return qed_gauge_check(gauge, error) ? g_steal_pointer(&gauge) : NULL;
}

void qed_gauge_free(qed_gauge *gauge)
{
    if (!gauge)
        return;
    qed_buffer_free(gauge->linear.packed);
    qed_buffer_free(gauge->operand);
    qed_buffer_free(gauge->out);
    qed_backend_free(gauge->linear.backend);
    g_free(gauge);
}

double qed_gauge_gflops(qed_gauge *gauge)
{
    gint64 shortest = G_MAXINT64;
    for (int try = 0; try < TRIES; try++) {
        const gint64 start = g_get_monotonic_time();
        for (int i = 0; i < PRODUCTS_A_TRY; i++)
            multiply(gauge);
        qed_device_wait(gauge->device, NULL);
        const gint64 taken = g_get_monotonic_time() - start;
        shortest = MIN(shortest, taken + 1);
    }
    return 2e-3 * PRODUCTS_A_TRY * gauge->rows * WIDTH * WIDTH / (double)shortest;
}
