#include "device/ops/layer.h"

#include "device/internal.h"
#include "device/sources.h"
#include "opencl/layout.h"

// Beyond these, a step is long enough that separate launches cost little and balance better.
enum { MAX_FUSED_ROWS = 256, MAX_PARTS = 12 };

void qed_layer_clear(qed_layer *layer)
{
    for (qed_linear_role role = QED_QKV; role < QED_LINEARS; role++)
        qed_buffer_free(layer->linears[role].packed);
    qed_buffer_free(layer->norms[0].affine);
    qed_buffer_free(layer->norms[1].affine);
}

size_t qed_layer_room_size(const qed_layer *like, int capacity)
{
    return qed_operand_size(&like->linears[QED_QKV], capacity) +
           qed_operand_size(&like->linears[QED_DOWN], capacity) +
           qed_panels_size(&like->linears[QED_QKV], capacity);
}

qed_layer_room qed_layer_room_new(const qed_layer *like, int capacity)
{
    const qed_linear *qkv = &like->linears[QED_QKV];
    qed_device *device = qkv->backend->device;
    return (qed_layer_room){
        .narrow = qed_buffer_new(device, qed_operand_size(qkv, capacity)),
        .wide = qed_buffer_new(device, qed_operand_size(&like->linears[QED_DOWN], capacity)),
        .qkv = qed_buffer_new(device, qed_panels_size(qkv, capacity)),
        .counters = qed_buffer_new(device, sizeof(uint32_t[1 + MAX_PARTS][COUNTER_STRIDE])),
    };
}

void qed_layer_room_clear(qed_layer_room *room)
{
    qed_buffer_free(room->narrow);
    qed_buffer_free(room->wide);
    qed_buffer_free(room->qkv);
    qed_buffer_free(room->counters);
}

static qed_operand input_of(const qed_layer *layer, const qed_layer_room *room,
                            qed_linear_role role)
{
    return (qed_operand){&layer->linears[role], role == QED_DOWN ? room->wide : room->narrow};
}

qed_operand qed_layer_entrance(const qed_layer *layer, const qed_layer_room *room)
{
    return layer ? input_of(layer, room, QED_QKV) : (qed_operand){0};
}

// An input that has been written.
static qed_operand ready(const qed_layer *layer, const qed_layer_room *room, qed_linear_role role,
                         int rows)
{
    const qed_operand input = input_of(layer, room, role);
    if (room->watch)
        room->watch(room->context, layer, role, input.rows, rows);
    return input;
}

static void run_steps(const qed_layer *layer, const qed_layer *next, const qed_layer_room *room,
                      const qed_sequences *sequences, qed_buffer *hidden, qed_mix mix)
{
    const int rows = sequences->rows;
    qed_linear_panels(ready(layer, room, QED_QKV, rows), rows, room->qkv);
    qed_attention(room->qkv, sequences, layer->head_width, input_of(layer, room, QED_ATTENDED));
    qed_linear_add(ready(layer, room, QED_ATTENDED, rows), rows, hidden);
    qed_layer_norm(&layer->norms[0], hidden, rows, (qed_mix){0}, input_of(layer, room, QED_UP));

    qed_linear_gelu(ready(layer, room, QED_UP, rows), rows, input_of(layer, room, QED_DOWN));
    qed_linear_add(ready(layer, room, QED_DOWN, rows), rows, hidden);
    qed_layer_norm(&layer->norms[1], hidden, rows, mix, qed_layer_entrance(next, room));
}

static void run_fused(const qed_layer *layer, const qed_layer *next, qed_layer_room *room,
                      const qed_sequences *sequences, qed_buffer *hidden, qed_mix mix)
{
    const qed_linear *linears = layer->linears;
    qed_device *device = linears->backend->device;
    g_autofree char *attention = qed_attention_defines(&linears[QED_ATTENDED], layer->head_width);
    g_autofree char *defines = g_strdup_printf("%s -DWIDTH=%d -DINNER_WIDTH=%d", attention,
                                               linears[QED_UP].inputs, linears[QED_UP].outputs);
    qed_launch(
        device, (qed_kernel){qed_source_layer, "encoder_layer", defines},
        (int)MIN(device->info->compute_units, MAX_PARTS), 1,
        ARGUMENTS(BUFFER(hidden), BUFFER(room->qkv), BUFFER(room->narrow), BUFFER(room->wide),
                  BUFFER(linears[QED_QKV].packed), BUFFER(linears[QED_ATTENDED].packed),
                  BUFFER(linears[QED_UP].packed), BUFFER(linears[QED_DOWN].packed),
                  BUFFER(next ? next->linears[QED_QKV].packed : NULL),
                  BUFFER(layer->norms[0].affine), BUFFER(layer->norms[1].affine),
                  REAL(layer->norms[0].epsilon), BUFFER(mix.sum), REAL(mix.weight),
                  BUFFER(sequences->blocks), INTEGER(sequences->block_count),
                  INTEGER(sequences->rows), BUFFER(room->counters), INTEGER((int)room->launches)));
    room->launches++;
}

bool qed_can_fuse_layer(const qed_backend *backend)
{
    return backend->isa != QED_ISA_PORTABLE && !backend->clblast;
}

void qed_layer_run(const qed_layer *layer, const qed_layer *next, qed_layer_room *room,
                   const qed_sequences *sequences, qed_buffer *hidden, qed_mix mix)
{
    if (qed_can_fuse_layer(layer->linears->backend) && !room->stepwise && !room->watch &&
        sequences->rows <= MAX_FUSED_ROWS)
        run_fused(layer, next, room, sequences, hidden, mix);
    else
        run_steps(layer, next, room, sequences, hidden, mix);
}
