#include "device/ops/clblast.h"
#include "device/ops/operand.h"
#include "device/sources.h"
#include "opencl/layout.h"

G_STATIC_ASSERT(QED_WIDTH_STEP == PANEL);
G_STATIC_ASSERT(QED_SET_ROWS == ROWS_SET && QED_ADD_ROWS == ROWS_ADD && QED_SET_RELU == ROWS_RELU);

// Rows that a CPU thread runs against one panel while the panel is in its cache.
enum { CPU_BLOCK = 64 * TILE_ROWS };

int qed_linear_group_width(const qed_linear *layer)
{
    return PANEL * GROUP_PANELS(layer->inputs, layer->backend->precision == QED_INT8);
}

static int groups(const qed_linear *layer)
{
    const bool scaled = layer->grouped && layer->backend->precision == QED_INT8;
    return scaled ? layer->inputs / qed_linear_group_width(layer) : 1;
}

static size_t weights_offset(const qed_linear *layer)
{
    return PACKED_WEIGHTS((size_t)layer->outputs, (size_t)layer->inputs);
}

size_t qed_linear_packed_size(const qed_linear *layer)
{
    const size_t lanes =
        (size_t)layer->outputs * (size_t)(layer->inputs / layer->backend->per_lane);
    return (weights_offset(layer) + lanes) * sizeof(float);
}

char *qed_linear_layout(const qed_linear *layer)
{
    return g_strdup_printf("%d %d %d %s %s", layer->outputs, layer->inputs, groups(layer),
                           layer->backend->defines, qed_source_pack);
}

#define MATRIX(m)                                                                                  \
    BUFFER((m).values), INTEGER((m).rows), INTEGER((m).columns), INTEGER((m).transposed)

// Launches a kernel of pack.cl on the blocks of 16 x PANEL that cover `outputs` x `inputs`, in the
// order that the matrix lies in memory.
static void run_blocks(const qed_backend *backend, const char *name, bool transposed, int outputs,
                       int inputs, const qed_argument *arguments)
{
    const int blocks[2] = {inputs / PANEL, outputs / 16};
    qed_launch(backend->device, (qed_kernel){qed_source_pack, name, backend->defines},
               blocks[transposed], blocks[!transposed], arguments);
}

void qed_linear_repack(const qed_linear *layer, qed_matrix weights, qed_buffer *bias,
                       qed_buffer *moments)
{
    const qed_backend *backend = layer->backend;
    const int n = layer->outputs, k = layer->inputs;
    if (backend->precision == QED_INT8) {
        qed_launch(backend->device,
                   (qed_kernel){qed_source_pack, "balance_inputs", backend->defines}, k / 16, 1,
                   ARGUMENTS(BUFFER(weights.values), BUFFER(moments), BUFFER(layer->packed),
                             INTEGER(n), INTEGER(k)));
        qed_launch(backend->device, (qed_kernel){qed_source_pack, "pack_outputs", backend->defines},
                   n / 16, 1,
                   ARGUMENTS(MATRIX(weights), BUFFER(bias), BUFFER(layer->packed), INTEGER(n),
                             INTEGER(k), INTEGER(groups(layer))));
    }
    run_blocks(
        backend, "pack_weights", weights.transposed, n, k,
        ARGUMENTS(MATRIX(weights), BUFFER(bias), BUFFER(layer->packed), INTEGER(n), INTEGER(k)));
}

void qed_linear_pack(qed_linear *layer, const float *weights, const float *bias,
                     const float *moments)
{
    qed_device *device = layer->backend->device;
    const int n = layer->outputs, k = layer->inputs;
    g_autoptr(qed_buffer) w = qed_buffer_copy(device, weights, sizeof(float) * n * k);
    g_autoptr(qed_buffer) b = qed_buffer_copy(device, bias, sizeof(float) * n);
    g_autoptr(qed_buffer) m = layer->backend->precision == QED_INT8
                                  ? qed_buffer_copy(device, moments, sizeof(float[2]) * k)
                                  : NULL;
    layer->packed = qed_buffer_new(device, qed_linear_packed_size(layer));
    qed_linear_repack(layer, (qed_matrix){w, n, k, false}, b, m);
}

void qed_matrix_to_operand(qed_matrix x, qed_operand to)
{
    run_blocks(to.layer->backend, "pack_operand", x.transposed, x.transposed ? x.columns : x.rows,
               to.layer->inputs, ARGUMENTS(MATRIX(x), OPERAND(to)));
}

size_t qed_operand_size(const qed_linear *layer, int rows)
{
    const qed_backend *backend = layer->backend;
    return sizeof(float) * PADDED_ROWS(rows) *
           OPERAND_LANES(layer->inputs, backend->per_lane, backend->precision == QED_INT8);
}

size_t qed_panels_size(const qed_linear *layer, int rows)
{
    return sizeof(float) * PADDED_ROWS(rows) * layer->outputs;
}

static qed_buffer *clblast_product(qed_operand x, int rows)
{
    qed_backend *backend = x.layer->backend;
    const size_t size = qed_panels_size(x.layer, rows);
    if (backend->product_size < size) {
        qed_buffer_free(backend->product);
        backend->product = qed_buffer_new(backend->device, size);
        backend->product_size = size;
    }
    qed_clblast_multiply(backend->device, x.rows, x.layer->packed, weights_offset(x.layer),
                         backend->product, rows, x.layer->outputs, x.layer->inputs);
    return backend->product;
}

static int rows_per_item(const qed_device *device, int rows)
{
    if (device->info->kind != QED_CPU)
        return TILE_ROWS;
    const int even_share = qed_divide_up(rows, qed_divide_up(rows, CPU_BLOCK));
    return qed_divide_up(even_share, TILE_ROWS) * TILE_ROWS;
}

// A work-item makes `columns` of a block of rows. `destination` is the kernel's last one to four
// arguments.
static void run(const char *name, qed_operand x, qed_low_rank extra, int rows, int columns,
                const qed_argument destination[4])
{
    const qed_linear *layer = x.layer;
    const qed_backend *backend = layer->backend;
    const int block = rows_per_item(backend->device, rows);
    qed_buffer *input = backend->clblast ? clblast_product(x, rows) : x.rows;
    qed_launch(backend->device, (qed_kernel){qed_source_linear, name, backend->defines},
               qed_divide_up(rows, block), layer->outputs / columns,
               ARGUMENTS(BUFFER(input), BUFFER(layer->packed), INTEGER(rows),
                         INTEGER(layer->outputs), INTEGER(layer->inputs), INTEGER(groups(layer)),
                         BUFFER(extra.reduced), BUFFER(extra.expansion), INTEGER(extra.rank),
                         INTEGER(block), destination[0], destination[1], destination[2],
                         destination[3]));
}

void qed_linear_run(qed_operand x, qed_low_rank extra, int rows, qed_destination how,
                    qed_buffer *out)
{
    if (how == QED_SET_PANELS)
        run("linear_panels", x, extra, rows, PANEL, (qed_argument[4]){BUFFER(out)});
    else
        run("linear_rows", x, extra, rows, PANEL, (qed_argument[4]){BUFFER(out), INTEGER(how)});
}

void qed_linear_add(qed_operand x, int rows, qed_buffer *out)
{
    qed_linear_run(x, (qed_low_rank){0}, rows, QED_ADD_ROWS, out);
}

void qed_linear_panels(qed_operand x, int rows, qed_buffer *out)
{
    qed_linear_run(x, (qed_low_rank){0}, rows, QED_SET_PANELS, out);
}

void qed_linear_gelu(qed_operand x, int rows, qed_operand next)
{
    run("linear_gelu", x, (qed_low_rank){0}, rows, qed_linear_group_width(next.layer),
        (qed_argument[4]){OPERAND(next)});
}
