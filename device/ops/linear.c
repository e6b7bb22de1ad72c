#include "device/ops/clblast.h"
#include "device/ops/operand.h"
#include "device/sources.h"
#include "opencl/layout.h"

G_STATIC_ASSERT(QED_WIDTH_STEP == PANEL);

// Rows that a CPU thread runs against one panel while the panel is in its cache.
enum { CPU_BLOCK = 64 * TILE_ROWS };

static int group_width(const qed_linear *layer)
{
    return PANEL * GROUP_PANELS(layer->inputs, layer->backend->precision == QED_INT8);
}

static int groups(const qed_linear *layer)
{
    return layer->grouped ? layer->inputs / group_width(layer) : 1;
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

void qed_linear_pack(qed_linear *layer, const float *weights, const float *bias,
                     const float *moments)
{
    qed_device *device = layer->backend->device;
    const char *defines = layer->backend->defines;
    const int n = layer->outputs, k = layer->inputs;
    g_autoptr(qed_buffer) w = qed_buffer_copy(device, weights, sizeof(float) * n * k);
    g_autoptr(qed_buffer) b = qed_buffer_copy(device, bias, sizeof(float) * n);
    layer->packed = qed_buffer_new(device, qed_linear_packed_size(layer));
    if (layer->backend->precision == QED_INT8) {
        g_autoptr(qed_buffer) m = qed_buffer_copy(device, moments, sizeof(float) * 2 * k);
        qed_launch(device, (qed_kernel){qed_source_pack, "balance_inputs", defines}, k / 16, 1,
                   ARGUMENTS(BUFFER(w), BUFFER(m), BUFFER(layer->packed), INTEGER(n), INTEGER(k)));
    }
    qed_launch(device, (qed_kernel){qed_source_pack, "pack_outputs", defines}, n, 1,
               ARGUMENTS(BUFFER(w), BUFFER(b), BUFFER(layer->packed), INTEGER(n), INTEGER(k),
                         INTEGER(groups(layer))));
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
static void run(const char *name, qed_operand x, int rows, int columns,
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
                         INTEGER(block), destination[0], destination[1], destination[2],
                         destination[3]));
}

void qed_linear_add(qed_operand x, int rows, qed_buffer *out)
{
    run("linear_add", x, rows, PANEL, (qed_argument[4]){BUFFER(out)});
}

void qed_linear_panels(qed_operand x, int rows, qed_buffer *out)
{
    run("linear_panels", x, rows, PANEL, (qed_argument[4]){BUFFER(out)});
}

void qed_linear_gelu(qed_operand x, int rows, qed_operand next)
{
    run("linear_gelu", x, rows, group_width(next.layer), (qed_argument[4]){OPERAND(next)});
}
