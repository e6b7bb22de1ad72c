#include "host/models/ceqe.h"
#include "host/models/heads.h"
#include "host/training/body.h"
#include "host/training/tuned_linear.h"

enum { CAPACITY = QED_CEQE_TRAINING_ROWS };

// A row of the embeddings moves only in the steps that use it.
static const float EMBEDDING_RATE = 3;

typedef struct {
    qed_body body;
    qed_ceqe *network;
    qed_workshop workshop;
    qed_parameter *trained[QED_CEQE_TENSORS]; // NULL where a part is left out
    qed_tuned_linear layers[QED_CEQE_LAYERS];
    qed_ceqe_dropout dropout;
    qed_buffer *d[2]; // a layer reads the gradient from one, and writes to the other
    qed_buffer *d_embedded;
} ceqe;

static qed_buffer *forward(qed_body *body, const qed_pass *pass, G_GNUC_UNUSED GError **error)
{
    ceqe *c = (ceqe *)body;
    g_autoptr(GPtrArray) windows = g_ptr_array_new();
    for (int i = 0; i < pass->batch->count; i++)
        g_ptr_array_add(windows, pass->items[i]->window);
    qed_ceqe_prepare(c->network, pass->batch, windows);

    const GArray *origins = c->network->routes.origins;
    g_autofree uint32_t *seeds = g_new(uint32_t, origins->len);
    for (unsigned row = 0; row < origins->len; row++)
        seeds[row] = pass->seeds[g_array_index(origins, int32_t, row)];
    qed_buffer_free(c->dropout.mt_seeds);
    c->dropout =
        (qed_ceqe_dropout){pass->dropout.seeds,
                           qed_buffer_copy(c->network->device, seeds, sizeof *seeds * origins->len),
                           pass->dropout.site, pass->dropout.rate};
    qed_ceqe_forward(c->network, pass->batch, c->dropout);
    return pass->batch->hidden;
}

static qed_extent extent_of(const ceqe *c, int width)
{
    return (qed_extent){c->network->device, c->network->rows, width};
}

static qed_buffer *gradient_of(const ceqe *c, int tensor)
{
    return c->trained[tensor]->adam.gradient;
}

static void route_back(const ceqe *c, qed_route which, qed_buffer *d_out, int rows,
                       qed_buffer *d_source)
{
    qed_gather_backward(c->network->device, &c->network->routes.gathers[which], d_out, rows,
                        d_source);
}

static void feed_back(const ceqe *c, int layer, qed_buffer *x, qed_buffer *dy, qed_buffer *dx)
{
    qed_tuned_linear_backward(&c->layers[layer], (qed_linear_input){x, NULL, c->network->rows}, dy,
                              QED_SET_ROWS, dx);
}

// From the gradient `d` of the norm's output to that of the gates, which takes their place.
static void recur_back(const ceqe *c, const qed_batch *batch, int index, qed_buffer *d,
                       qed_buffer *spare)
{
    const qed_ceqe *n = c->network;
    const qed_recurrence *r = &n->recurrences[index];
    const qed_extent extent = extent_of(c, r->norm.width);
    qed_ceqe_drop(n, batch, c->dropout, QED_AT_NORMALISED + index, d);
    qed_layer_norm_backward(&r->norm, r->states, n->rows, d, (qed_mix){0}, spare);
    qed_add_column_sums(extent, r->states, gradient_of(c, QED_NORMS + index), 0);
    qed_add_column_sums(extent, d, gradient_of(c, QED_NORMS + index), extent.width);
    qed_gru_backward(&r->gru, n->spans, n->outputs[index == 0 ? QED_GATES_1 : QED_GATES_2], spare);
    for (int direction = 0; direction < QED_DIRECTIONS; direction++)
        feed_back(c, QED_RECURRENT + QED_DIRECTIONS * index + direction,
                  r->gru.directions[direction].previous, r->gru.directions[direction].d_terms,
                  NULL);
}

static void encode_back(const ceqe *c, const qed_batch *batch, qed_buffer *d_joined,
                        qed_buffer *spare)
{
    const qed_ceqe *n = c->network;
    const qed_conv conv = qed_ceqe_conv(n);
    qed_ceqe_drop(n, batch, c->dropout, QED_AT_JOINED, d_joined);
    if (c->trained[QED_POS_EMBEDDINGS])
        route_back(c, QED_POS_TO_JOINED, d_joined, n->layout.class_rows,
                   gradient_of(c, QED_POS_EMBEDDINGS));
    if (conv.filters) {
        const qed_extent extent = extent_of(c, conv.out_width);
        const int columns = QED_CONV_WIDTHS * conv.filters;
        qed_relu_backward(extent, columns, n->joined, d_joined);
        qed_add_first_column_sums(extent, columns, d_joined, gradient_of(c, 2 * QED_TAPS + 1), 0);
        qed_convolve_backward(&conv, n->spans, d_joined, n->outputs[QED_TAPS]);
        feed_back(c, QED_TAPS, n->inputs[QED_TAPS], n->outputs[QED_TAPS], spare);
    }
    route_back(c, QED_TO_CONTEXT, conv.filters ? spare : d_joined, batch->rows, c->d_embedded);
    qed_ceqe_drop(n, batch, c->dropout, QED_AT_EMBEDDED, c->d_embedded);
    route_back(c, QED_EMBED, c->d_embedded, (int)c->trained[QED_WORD_EMBEDDINGS]->shape.rows,
               gradient_of(c, QED_WORD_EMBEDDINGS));
}

static void backward(qed_body *body, const qed_pass *pass)
{
    const ceqe *c = (ceqe *)body;
    const qed_ceqe *n = c->network;
    const qed_batch *batch = pass->batch;
    int at = 0;
    qed_buffer_zero(n->device, c->d_embedded,
                    sizeof(float) * batch->rows * n->layout.design.embedding);
    qed_buffer_zero(n->device, c->d[at], sizeof(float) * n->rows * n->layers[QED_FEED_6].outputs);
    route_back(c, QED_SOURCE_TO_STATES, body->d_states, batch->rows, c->d_embedded);
    route_back(c, QED_HIDDEN_TO_STATES, body->d_states, n->rows, c->d[at]);
    for (int layer = QED_FEED_6; layer >= QED_FEED_1; layer--, at ^= 1) {
        const bool is_gru = layer == QED_GATES_1 || layer == QED_GATES_2;
        const int width = n->layers[layer].outputs;
        if (is_gru)
            recur_back(c, batch, layer == QED_GATES_2, c->d[at], c->d[!at]);
        else
            qed_relu_backward(extent_of(c, width), width, n->outputs[layer], c->d[at]);
        feed_back(c, layer, n->inputs[layer], is_gru ? n->outputs[layer] : c->d[at], c->d[!at]);
    }
    encode_back(c, batch, c->d[at], c->d[!at]);
}

static void refresh(qed_body *body)
{
    const ceqe *c = (ceqe *)body;
    for (int layer = 0; layer < QED_CEQE_LAYERS; layer++)
        if (c->layers[layer].workshop)
            qed_tuned_linear_refresh(&c->layers[layer]);
}

static bool export(const qed_body *body, qed_tensors *out, GError **error)
{
    const ceqe *c = (const ceqe *)body;
    for (int i = 0; i < QED_CEQE_TENSORS; i++) {
        if (!c->trained[i])
            continue;
        const qed_adam *adam = &c->trained[i]->adam;
        g_autofree float *values = qed_fetch(c->network->device, adam->values, adam->count, error);
        if (!values)
            return false;
        qed_ceqe_put(&c->network->layout, i, values, out);
    }
    return true;
}

static void release(qed_body *body)
{
    ceqe *c = (ceqe *)body;
    qed_buffer_free(c->dropout.mt_seeds);
    qed_ceqe_free(c->network);
    g_free(body->standardiser);
    g_free(c);
}

static bool add_parameters(ceqe *c, qed_body_parts parts, GError **error)
{
    const qed_ceqe_layout *layout = &c->network->layout;
    for (int i = 0; i < QED_CEQE_TENSORS; i++) {
        const qed_ceqe_tensor *tensor = &layout->tensors[i];
        if (qed_padded_count(tensor) == 0)
            continue;
        g_autofree float *values = qed_has_heads(parts.start)
                                       ? qed_ceqe_read(layout, i, parts.start, error)
                                       : qed_ceqe_draw(layout, i, parts.random);
        if (!values)
            return false;
        const bool sparse = i == QED_WORD_EMBEDDINGS;
        c->trained[i] =
            qed_parameters_add(parts.parameters, tensor->name, qed_padded_shape(tensor), values,
                               (float)parts.setup->recipe->rate * (sparse ? EMBEDDING_RATE : 1));
        c->trained[i]->adam.sparse = sparse;
        c->network->tensors[i] = c->trained[i]->adam.values;
    }
    return true;
}

static qed_buffer *matrix(const ceqe *c, int width)
{
    return qed_parameters_keep(
        c->workshop.parameters,
        qed_buffer_new(c->network->device, qed_padded_size(CAPACITY, width)));
}

static void add_layers(ceqe *c)
{
    qed_ceqe *n = c->network;
    int widest = 0;
    for (size_t i = 0; i < QED_CEQE_LAYERS; i++) {
        widest = MAX(widest, MAX(n->layers[i].outputs, n->layers[i].inputs));
        if (!c->trained[2 * i])
            continue;
        c->layers[i] = qed_tuned_linear_of(&c->workshop, n->layers[i].backend, c->trained[2 * i],
                                           i == QED_TAPS ? NULL : c->trained[2 * i + 1]);
        n->layers[i] = c->layers[i].forward;
    }
    for (int i = 0; i < QED_CEQE_LAYERS - QED_RECURRENT; i++) {
        const qed_tuned_linear *layer = &c->layers[QED_RECURRENT + i];
        n->recurrences[i / QED_DIRECTIONS].gru.directions[i % QED_DIRECTIONS] =
            (qed_gru_direction){&layer->forward, &layer->backward, matrix(c, layer->forward.inputs),
                                matrix(c, layer->forward.outputs)};
    }
    qed_workshop_prepare_full(&c->workshop, widest, CAPACITY);
    c->d[0] = matrix(c, widest);
    c->d[1] = matrix(c, widest);
    c->d_embedded = matrix(c, n->layout.design.embedding);
    c->body.d_states = matrix(c, c->body.width);
}

qed_body *qed_ceqe_body_new(qed_body_parts parts, GError **error)
{
    static const qed_body_methods methods = {forward, backward, refresh, export, release};
    const qed_network_setup *s = parts.setup;
    qed_backend *backend = qed_backend_choose(s->encoding.device, s->precision, s->encoding.gemm,
                                              QED_CEQE_SHAPE, error);
    if (!backend)
        return NULL;
    const qed_ceqe_layout layout = qed_ceqe_lay_out(&s->recipe->design, s->tables);
    const int width = layout.states.width;
    ceqe *c = g_new(ceqe, 1);
    *c = (ceqe){
        .body = {&methods, CAPACITY, width, NULL, g_new0(float, 2 * (size_t)width), false},
        .network = qed_ceqe_new(&layout, backend, CAPACITY, QED_CEQE_TRAINS),
        .workshop = {.recipe = s->recipe, .backend = backend, .parameters = parts.parameters},
    };
    for (int i = 0; i < width; i++)
        c->body.standardiser[i] = 1;
    if (!add_parameters(c, parts, error)) {
        release(&c->body);
        return NULL;
    }
    add_layers(c);
    return &c->body;
}
