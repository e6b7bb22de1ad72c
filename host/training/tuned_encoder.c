#include "host/training/tuned_encoder.h"

#include "device/ops/rows.h"
#include "host/models/packing.h"

enum { SITE_WEIGHTS = 1, SITE_ATTENDED, SITE_DOWN, SITES = SITE_DOWN };

// What one layer's forward pass leaves for its backward pass.
typedef struct {
    qed_attention_record attention;
    qed_buffer *sums[2]; // the inputs of the two norms
    qed_buffer *middle;  // the output of the first
    qed_buffer *activated, *slope;
    qed_buffer *reduced[QED_LINEARS];
} record;

typedef struct {
    qed_norm norm;
    qed_parameter *trained; // NULL under an adapter
} tuned_norm;

struct qed_tuned_encoder {
    qed_workshop workshop;
    qed_config config;
    qed_device *device;
    qed_backend *f32; // for attention
    float *layer_mix;
    qed_tuned_linear (*linears)[QED_LINEARS];
    tuned_norm *norms;
    qed_buffer **hidden; // the input of each layer, and the last one's output
    record *records;
    int record_count; // the layers, or 1 when recomputing
    qed_buffer *d_hidden, *d_middle, *d_dropped, *d_panels, *d_wide;
};

static qed_buffer *matrix(const qed_tuned_encoder *e, int capacity, int width)
{
    return qed_parameters_keep(e->workshop.parameters,
                               qed_buffer_new(e->device, qed_padded_size(capacity, width)));
}

static record record_new(const qed_tuned_encoder *e, int capacity)
{
    const qed_config *c = &e->config;
    record made = {
        .attention = {e->f32, c->width, c->width / c->heads, matrix(e, capacity, 3 * c->width),
                      matrix(e, capacity, c->width), matrix(e, capacity, c->heads)},
        .sums = {matrix(e, capacity, c->width), matrix(e, capacity, c->width)},
        .middle = matrix(e, capacity, c->width),
        .activated = matrix(e, capacity, c->inner_width),
        .slope = matrix(e, capacity, c->inner_width),
    };
    for (int role = 0; role < QED_LINEARS && e->workshop.rank > 0; role++)
        made.reduced[role] = matrix(e, capacity, e->workshop.rank);
    return made;
}

static uint64_t memory_needed(const qed_tuned_encoder *e, int capacity, int records)
{
    const qed_config *c = &e->config;
    uint64_t layer = qed_padded_size(capacity, c->width);
    for (qed_linear_role role = QED_QKV; role < QED_LINEARS; role++) {
        const qed_linear linear = qed_linear_for(c, e->workshop.backend, role);
        const uint64_t rank = (uint64_t)e->workshop.rank;
        const uint64_t trained = rank ? rank * (linear.outputs + linear.inputs)
                                      : (uint64_t)linear.outputs * linear.inputs;
        layer += 2 * qed_linear_packed_size(&linear) + sizeof(float[4]) * trained;
    }
    // The gradients in flight and the scratch space come to about two records.
    return c->layers * layer +
           (records + 2) * qed_padded_size(capacity, 7 * c->width + 2 * c->inner_width);
}

static void allocate(qed_tuned_encoder *e, int capacity)
{
    const qed_config *c = &e->config;
    for (int i = 0; i < e->record_count; i++)
        e->records[i] = record_new(e, capacity);
    for (int i = 0; i <= c->layers; i++)
        e->hidden[i] = matrix(e, capacity, c->width);
    e->d_hidden = matrix(e, capacity, c->width);
    e->d_middle = matrix(e, capacity, c->width);
    e->d_dropped = matrix(e, capacity, c->width);
    e->d_panels = matrix(e, capacity, c->width);
    e->d_wide = matrix(e, capacity, MAX(3 * c->width, c->inner_width));
}

static bool init_norm(qed_tuned_encoder *e, int index, GError **error)
{
    const qed_workshop *workshop = &e->workshop;
    const int width = e->config.width;
    g_autofree float *values = g_new(float, 2 * (size_t)width);
    if (!qed_weights_norm(workshop->weights, index, values, error))
        return false;
    tuned_norm *made = &e->norms[index];
    if (workshop->rank == 0 && index > 0)
        made->trained =
            qed_parameters_add(workshop->parameters, qed_norm_tensor(index).text,
                               (qed_shape){2, width}, values, (float)workshop->recipe->rate);
    qed_buffer *affine =
        made->trained
            ? made->trained->adam.values
            : qed_parameters_keep(workshop->parameters,
                                  qed_buffer_copy(e->device, values, sizeof(float[2]) * width));
    made->norm = (qed_norm){e->f32, width, e->config.epsilon, affine, 0};
    return true;
}

static bool init_weights(qed_tuned_encoder *e, GError **error)
{
    for (int layer = 0; layer < e->config.layers; layer++)
        for (qed_linear_role role = QED_QKV; role < QED_LINEARS; role++)
            if (!qed_tuned_linear_init(&e->linears[layer][role], &e->workshop, layer, role, error))
                return false;
    for (int index = 0; index < qed_config_norms(&e->config); index++)
        if (!init_norm(e, index, error))
            return false;
    return qed_device_wait(e->device, error);
}

qed_tuned_encoder *qed_tuned_encoder_new(const qed_workshop *workshop, const float *layer_mix,
                                         int capacity, bool recompute, GError **error)
{
    const qed_config *config = &workshop->weights->pretrained->config;
    qed_device *device = workshop->backend->device;
    g_autoptr(qed_tuned_encoder) e = g_new(qed_tuned_encoder, 1);
    *e = (qed_tuned_encoder){
        .workshop = *workshop,
        .config = *config,
        .device = device,
        .f32 = qed_backend_new(device, QED_F32, false, workshop->backend->isa),
        .layer_mix = g_memdup2(layer_mix, sizeof(float) * (config->layers + 1)),
        .linears = g_malloc0_n(config->layers, sizeof *e->linears),
        .norms = g_new0(tuned_norm, qed_config_norms(config)),
        .hidden = g_new0(qed_buffer *, config->layers + 1),
        .records = g_new0(record, config->layers),
    };
    qed_workshop_prepare(&e->workshop, capacity);
    const bool roomy =
        memory_needed(e, capacity, config->layers) < qed_device_describe(device)->memory / 2;
    e->record_count = roomy && !recompute ? config->layers : 1;
    if (!qed_check_fit(device, memory_needed(e, capacity, e->record_count),
                       "an adapter needs less than --full, and --freeze-encoder least", error))
        return NULL;
    allocate(e, capacity);
    return init_weights(e, error) ? g_steal_pointer(&e) : NULL;
}

void qed_tuned_encoder_free(qed_tuned_encoder *encoder)
{
    if (!encoder)
        return;
    qed_backend_free(encoder->f32);
    g_free(encoder->layer_mix);
    g_free(encoder->linears);
    g_free(encoder->norms);
    g_free(encoder->hidden);
    g_free(encoder->records);
    g_free(encoder);
}

void qed_tuned_encoder_refresh(const qed_tuned_encoder *encoder)
{
    for (int layer = 0; layer < encoder->config.layers; layer++)
        for (qed_linear_role role = QED_QKV; role < QED_LINEARS; role++)
            qed_tuned_linear_refresh(&encoder->linears[layer][role]);
}

// One layer at work on one batch.
typedef struct {
    const qed_tuned_linear *linears;
    const tuned_norm *norms;
    const record *kept;
    qed_linear_input inputs[QED_LINEARS];
    qed_dropout dropout[SITES + 1];
    qed_extent narrow, wide;
} visit;

static visit visit_layer(const qed_tuned_encoder *e, int layer, int rows, qed_dropout dropout)
{
    const record *r = &e->records[layer % e->record_count];
    visit v = {
        .linears = e->linears[layer],
        .norms = &e->norms[2 * layer + 1],
        .kept = r,
        .narrow = {e->device, rows, e->config.width},
        .wide = {e->device, rows, e->config.inner_width},
    };
    qed_buffer *const inputs[QED_LINEARS] = {e->hidden[layer], r->attention.out, r->middle,
                                             r->activated};
    for (int role = 0; role < QED_LINEARS; role++)
        v.inputs[role] = (qed_linear_input){inputs[role], r->reduced[role], rows};
    for (int site = 0; site <= SITES; site++)
        v.dropout[site] =
            (qed_dropout){dropout.seeds, dropout.site + layer * SITES + site, dropout.rate};
    return v;
}

static void forward(const visit *v, qed_linear_role role, qed_destination how, qed_buffer *y)
{
    qed_tuned_linear_forward(&v->linears[role], v->inputs[role], how, y);
}

static void forward_layer(const qed_tuned_encoder *e, int layer, const qed_batch *batch,
                          qed_dropout dropout, qed_mix mix)
{
    const visit v = visit_layer(e, layer, batch->rows, dropout);
    const record *r = v.kept;
    forward(&v, QED_QKV, QED_SET_PANELS, r->attention.qkv);
    qed_attention_forward(&r->attention, &batch->sequences, v.dropout[SITE_WEIGHTS]);
    forward(&v, QED_ATTENDED, QED_SET_ROWS, r->sums[0]);
    qed_apply_dropout(v.narrow, v.dropout[SITE_ATTENDED], r->sums[0], e->hidden[layer], r->sums[0]);
    qed_layer_norm_to(&v.norms[0].norm, r->sums[0], batch->rows, r->middle, (qed_mix){0},
                      (qed_operand){0});

    forward(&v, QED_UP, QED_SET_ROWS, r->slope);
    qed_gelu_and_slope(v.wide, r->slope, r->activated);
    forward(&v, QED_DOWN, QED_SET_ROWS, r->sums[1]);
    qed_apply_dropout(v.narrow, v.dropout[SITE_DOWN], r->sums[1], r->middle, r->sums[1]);
    qed_layer_norm_to(&v.norms[1].norm, r->sums[1], batch->rows, e->hidden[layer + 1], mix,
                      (qed_operand){0});
}

void qed_tuned_encoder_forward(const qed_tuned_encoder *encoder, const qed_batch *batch,
                               qed_dropout dropout, qed_buffer *mix)
{
    const qed_extent extent = {encoder->device, batch->rows, batch->width};
    qed_buffer_zero(encoder->device, mix, sizeof(float) * batch->rows * batch->width);
    qed_layer_norm_to(&encoder->norms[0].norm, batch->hidden, batch->rows, encoder->hidden[0],
                      (qed_mix){mix, encoder->layer_mix[0]}, (qed_operand){0});
    qed_apply_dropout(extent, dropout, encoder->hidden[0], NULL, encoder->hidden[0]);
    for (int layer = 0; layer < encoder->config.layers; layer++)
        forward_layer(encoder, layer, batch, dropout,
                      (qed_mix){mix, encoder->layer_mix[layer + 1]});
}

static void backward(const visit *v, qed_linear_role role, qed_buffer *dy, qed_destination how,
                     qed_buffer *dx)
{
    qed_tuned_linear_backward(&v->linears[role], v->inputs[role], dy, how, dx);
}

static void backward_norm(const visit *v, int which, qed_buffer *d, qed_mix d_mix,
                          qed_buffer *d_sum)
{
    const tuned_norm *norm = &v->norms[which];
    qed_layer_norm_backward(&norm->norm, v->kept->sums[which], v->narrow.rows, d, d_mix, d_sum);
    if (!norm->trained)
        return;
    qed_add_column_sums(v->narrow, v->kept->sums[which], norm->trained->adam.gradient, 0);
    qed_add_column_sums(v->narrow, d, norm->trained->adam.gradient, v->narrow.width);
}

// Takes `d_hidden` from the gradient of the layer's output to that of its input.
static void backward_layer(const qed_tuned_encoder *e, int layer, const qed_batch *batch,
                           qed_dropout dropout, qed_mix d_mix)
{
    const visit v = visit_layer(e, layer, batch->rows, dropout);
    backward_norm(&v, 1, e->d_hidden, d_mix, e->d_middle);
    qed_apply_dropout(v.narrow, v.dropout[SITE_DOWN], e->d_middle, NULL, e->d_dropped);
    backward(&v, QED_DOWN, e->d_dropped, QED_SET_ROWS, e->d_wide);
    qed_multiply(v.wide, e->d_wide, v.kept->slope);
    backward(&v, QED_UP, e->d_wide, QED_ADD_ROWS, e->d_middle);

    backward_norm(&v, 0, e->d_middle, (qed_mix){0}, e->d_hidden);
    qed_apply_dropout(v.narrow, v.dropout[SITE_ATTENDED], e->d_hidden, NULL, e->d_dropped);
    backward(&v, QED_ATTENDED, e->d_dropped, QED_SET_PANELS, e->d_panels);
    qed_attention_backward(&v.kept->attention, &batch->sequences, v.dropout[SITE_WEIGHTS],
                           e->d_panels, e->d_wide);
    backward(&v, QED_QKV, e->d_wide, QED_ADD_ROWS, layer > 0 ? e->d_hidden : NULL);
}

void qed_tuned_encoder_backward(const qed_tuned_encoder *encoder, const qed_batch *batch,
                                qed_dropout dropout, qed_buffer *d_mix)
{
    const int last = encoder->config.layers - 1;
    qed_buffer_zero(encoder->device, encoder->d_hidden, sizeof(float) * batch->rows * batch->width);
    for (int layer = last; layer >= 0; layer--) {
        if (encoder->record_count == 1 && layer < last)
            forward_layer(encoder, layer, batch, dropout, (qed_mix){0});
        backward_layer(encoder, layer, batch, dropout,
                       (qed_mix){d_mix, encoder->layer_mix[layer + 1]});
    }
}

bool qed_tuned_encoder_export(const qed_tuned_encoder *encoder, qed_tensors *out, GError **error)
{
    for (int layer = 0; layer < encoder->config.layers; layer++)
        for (qed_linear_role role = QED_QKV; role < QED_LINEARS; role++) {
            // An earlier adapter has been trained on, or merged into the weights.
            qed_tensors_remove(out, qed_linear_tensor(layer, role, "lora_a").text);
            qed_tensors_remove(out, qed_linear_tensor(layer, role, "lora_b").text);
            if (!qed_tuned_linear_export(&encoder->linears[layer][role], out, error))
                return false;
        }
    for (int i = 0; i < qed_config_norms(&encoder->config); i++)
        if (encoder->norms[i].trained &&
            !qed_parameter_export(encoder->device, encoder->norms[i].trained, QED_STORE_F32, out,
                                  error))
            return false;
    return true;
}
