#include "host/models/ceqe.h"

static const float NORM_EPSILON = 1e-5F;

static qed_buffer *keep(qed_ceqe *c, qed_buffer *buffer)
{
    g_ptr_array_add(c->buffers, buffer);
    return buffer;
}

static qed_buffer *matrix(qed_ceqe *c, int rows, int width)
{
    return width > 0 ? keep(c, qed_buffer_new(c->device, qed_padded_size(rows, width))) : NULL;
}

static void init_recurrence(qed_ceqe *c, int index, int capacity, qed_ceqe_use use)
{
    const int units = c->layout.units[index], width = qed_gru_width(units, QED_DIRECTIONS);
    const qed_linear *layers = &c->layers[QED_RECURRENT + QED_DIRECTIONS * index];
    const size_t room = qed_gru_room(units, qed_most_windows(capacity));
    qed_buffer *states = matrix(c, capacity, width);
    c->recurrences[index] = (qed_recurrence){
        {units,
         {{.forward = &layers[0]}, {.forward = &layers[1]}},
         keep(c, qed_buffer_new(c->device, room)),
         keep(c, qed_buffer_new(c->device, room))},
        {c->backend, width, NORM_EPSILON, NULL, width - QED_DIRECTIONS * units},
        states,
        use == QED_CEQE_TRAINS ? matrix(c, capacity, width) : states,
    };
}

// A layer reads its operand and not its input, so without a backward pass all can write to one
// buffer, which then stays in the cache.
static void init_outputs(qed_ceqe *c, int capacity, qed_ceqe_use use)
{
    int widest = 0;
    for (int i = 0; i < QED_RECURRENT; i++)
        widest = MAX(widest, c->layers[i].outputs);
    qed_buffer *shared = use == QED_CEQE_SCORES ? matrix(c, capacity, widest) : NULL;
    for (int i = 0; i < QED_RECURRENT; i++) {
        c->inputs[i] = i > 0 ? c->outputs[i - 1] : matrix(c, capacity, c->layout.context_width);
        c->outputs[i] = shared ? shared : matrix(c, capacity, c->layers[i].outputs);
    }
}

qed_ceqe *qed_ceqe_new(const qed_ceqe_layout *layout, qed_backend *backend, int capacity,
                       qed_ceqe_use use)
{
    qed_ceqe *c = g_new(qed_ceqe, 1);
    *c = (qed_ceqe){*layout, backend->device, backend, qed_backend_own(backend),
                    .buffers = g_ptr_array_new_with_free_func((GDestroyNotify)qed_buffer_free)};
    c->routes = qed_routes_new(&c->layout);
    size_t operand = 0;
    for (size_t i = 0; i < QED_CEQE_LAYERS; i++) {
        const qed_ceqe_tensor *weight = &layout->tensors[2 * i];
        c->layers[i] = (qed_linear){i < QED_RECURRENT ? backend : c->own_backend,
                                    weight->rows.padded, weight->columns.padded, false, NULL};
        operand = MAX(operand, qed_operand_size(&c->layers[i], capacity));
    }
    c->operand = keep(c, qed_buffer_new(c->device, operand));
    c->embedded = matrix(c, capacity, layout->design.embedding);
    init_outputs(c, capacity, use);
    c->inputs[QED_FEED_1] = c->joined = matrix(c, capacity, layout->joined.width);
    init_recurrence(c, 0, capacity, use);
    init_recurrence(c, 1, capacity, use);
    c->inputs[QED_FEED_3] = c->recurrences[0].normalised;
    c->inputs[QED_FEED_5] = c->recurrences[1].normalised;
    return c;
}

void qed_ceqe_free(qed_ceqe *ceqe)
{
    if (!ceqe)
        return;
    qed_buffer_free(ceqe->spans.list);
    g_ptr_array_unref(ceqe->buffers);
    qed_routes_clear(&ceqe->routes);
    qed_backend_free(ceqe->own_backend);
    qed_backend_free(ceqe->backend);
    g_free(ceqe);
}

size_t qed_ceqe_weights_size(const qed_ceqe_layout *layout)
{
    size_t count = 0;
    for (int i = 0; i < QED_CEQE_TENSORS; i++) // a layer is there twice while it is packed
        count += (i < QED_WORD_EMBEDDINGS ? 2 : 1) * qed_padded_count(&layout->tensors[i]);
    return sizeof(float) * count;
}

size_t qed_ceqe_room_size(const qed_ceqe_layout *layout, int capacity)
{
    int most_inputs = 0, most_outputs = 0;
    for (size_t i = 0; i < QED_CEQE_LAYERS; i++) {
        most_inputs = MAX(most_inputs, layout->tensors[2 * i].columns.padded);
        most_outputs = MAX(most_outputs, layout->tensors[2 * i].rows.padded);
    }
    size_t size = qed_padded_size(capacity, most_inputs + most_outputs + layout->design.embedding +
                                                layout->context_width + layout->joined.width);
    for (size_t i = 0; i < G_N_ELEMENTS(layout->units); i++)
        size += qed_padded_size(capacity, qed_gru_width(layout->units[i], QED_DIRECTIONS)) +
                2 * qed_gru_room(layout->units[i], qed_most_windows(capacity));
    return size;
}

// A layer needs only its packed form, so its weight is released.
static void pack(qed_ceqe *c, size_t index)
{
    qed_linear *layer = &c->layers[index];
    g_autoptr(qed_buffer) weight = g_steal_pointer(&c->tensors[2 * index]);
    layer->packed = keep(c, qed_buffer_new(c->device, qed_linear_packed_size(layer)));
    qed_linear_repack(layer, (qed_matrix){weight, layer->outputs, layer->inputs, false},
                      index == QED_TAPS ? NULL : c->tensors[2 * index + 1], NULL);
}

bool qed_ceqe_load(qed_ceqe *ceqe, const qed_tensors *tensors, GError **error)
{
    // Backward, so that a layer's bias is there before its weight.
    for (int i = QED_CEQE_TENSORS - 1; i >= 0; i--) {
        const size_t count = qed_padded_count(&ceqe->layout.tensors[i]);
        if (count == 0)
            continue;
        g_autofree float *values = qed_ceqe_read(&ceqe->layout, i, tensors, error);
        if (!values)
            return false;
        ceqe->tensors[i] = qed_buffer_copy(ceqe->device, values, sizeof *values * count);
        if (i < QED_WORD_EMBEDDINGS && i % 2 == 0)
            pack(ceqe, i / 2);
        else
            keep(ceqe, ceqe->tensors[i]);
    }
    return true;
}

void qed_ceqe_prepare(qed_ceqe *ceqe, qed_batch *batch, const GPtrArray *windows)
{
    qed_routes_plan(&ceqe->routes, batch, windows);
    qed_batch_upload(batch);
    qed_buffer_free(ceqe->spans.list);
    ceqe->spans = qed_spans_upload(ceqe->device, ceqe->routes.spans);
    ceqe->rows = (int)ceqe->routes.origins->len;
}

void qed_ceqe_drop(const qed_ceqe *ceqe, const qed_batch *batch, qed_ceqe_dropout dropout,
                   int place, qed_buffer *x)
{
    const bool all_rows = place == QED_AT_EMBEDDED;
    const int width = all_rows ? ceqe->layout.design.embedding
                      : place == QED_AT_JOINED
                          ? ceqe->layout.joined.width
                          : ceqe->recurrences[place - QED_AT_NORMALISED].norm.width;
    if (dropout.rate > 0)
        qed_apply_dropout((qed_extent){ceqe->device, all_rows ? batch->rows : ceqe->rows, width},
                          (qed_dropout){all_rows ? dropout.seeds : dropout.mt_seeds,
                                        dropout.site + place, dropout.rate},
                          x, NULL, x);
}

static void route(qed_ceqe *c, qed_route which, qed_buffer *from, qed_buffer *to)
{
    qed_gather_run(c->device, &c->routes.gathers[which], from, to);
}

static void feed(const qed_ceqe *c, int layer, qed_destination how)
{
    const qed_operand operand = {&c->layers[layer], c->operand};
    qed_to_operand(c->inputs[layer], c->rows, operand);
    qed_linear_run(operand, (qed_low_rank){0}, c->rows, how, c->outputs[layer]);
}

// The features are spared from dropout, which would make counts say what they do not.
static void encode_context(qed_ceqe *c, const qed_batch *batch, qed_ceqe_dropout dropout)
{
    const qed_conv conv = qed_ceqe_conv(c);
    route(c, QED_EMBED, c->tensors[QED_WORD_EMBEDDINGS], c->embedded);
    qed_ceqe_drop(c, batch, dropout, QED_AT_EMBEDDED, c->embedded);
    route(c, QED_TO_CONTEXT, c->embedded, conv.filters ? c->inputs[QED_TAPS] : c->joined);
    if (conv.filters) {
        feed(c, QED_TAPS, QED_SET_ROWS);
        qed_convolve(&conv, c->spans, c->outputs[QED_TAPS], c->tensors[2 * QED_TAPS + 1],
                     c->joined);
    }
    route(c, QED_POS_TO_JOINED, c->tensors[QED_POS_EMBEDDINGS], c->joined);
    qed_ceqe_drop(c, batch, dropout, QED_AT_JOINED, c->joined);
    route(c, QED_FEATURES_TO_JOINED, batch->hidden, c->joined);
}

void qed_ceqe_forward(qed_ceqe *ceqe, const qed_batch *batch, qed_ceqe_dropout dropout)
{
    encode_context(ceqe, batch, dropout);
    for (int layer = QED_FEED_1; layer < QED_RECURRENT; layer++) {
        const bool is_gru = layer == QED_GATES_1 || layer == QED_GATES_2;
        feed(ceqe, layer, is_gru ? QED_SET_ROWS : QED_SET_RELU);
        if (!is_gru)
            continue;
        const int index = layer == QED_GATES_2;
        qed_recurrence *r = &ceqe->recurrences[index];
        r->norm.affine = ceqe->tensors[QED_NORMS + index];
        qed_gru_forward(&r->gru, ceqe->spans, ceqe->outputs[layer], r->states);
        qed_layer_norm_to(&r->norm, r->states, ceqe->rows, r->normalised, (qed_mix){0},
                          (qed_operand){0});
        qed_ceqe_drop(ceqe, batch, dropout, QED_AT_NORMALISED + index, r->normalised);
    }
    route(ceqe, QED_HIDDEN_TO_STATES, ceqe->outputs[QED_FEED_6], batch->hidden);
    route(ceqe, QED_SOURCE_TO_STATES, ceqe->embedded, batch->hidden);
}
