#include "host/training/states.h"

#include "host/base/floats.h"

enum { CALIBRATION_ITEMS = 128 };

typedef struct {
    const qed_pretrained *pretrained;
    qed_backend *backend;
    qed_encoder *encoder;
    qed_batch *batch;
    qed_buffer *mix;
} pass;

static void pass_clear(pass *p)
{
    qed_batch_free(p->batch);
    qed_buffer_free(p->mix);
    qed_encoder_free(p->encoder);
    qed_backend_free(p->backend);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pass, pass_clear)

static bool pass_open(pass *p, const qed_encoding *encoding, qed_precision precision,
                      GError **error)
{
    p->pretrained = encoding->weights.pretrained;
    const qed_config *config = &p->pretrained->config;
    p->backend = qed_backend_choose(encoding->device, precision, encoding->gemm,
                                    qed_encoder_shape(config), error);
    if (p->backend)
        p->encoder =
            qed_encoder_new(&encoding->weights, p->backend, (qed_layer_range){0, config->layers},
                            encoding->layer_mix, QED_TRAINING_TOKENS, error);
    p->batch = qed_batch_new(encoding->device, QED_TRAINING_TOKENS, config->width, QED_POOL_MEAN);
    p->mix = qed_buffer_new(encoding->device, sizeof(float) * QED_TRAINING_TOKENS * config->width);
    return p->encoder != NULL;
}

// Runs every `stride`th item from `*next` on until the batch is full. Its inputs become the states.
static bool run_next(const pass *p, const qed_corpus *corpus, size_t *next, size_t stride,
                     GError **error)
{
    qed_batch *batch = p->batch;
    qed_batch_reset(batch);
    for (; *next < qed_corpus_count(corpus); *next += stride) {
        g_autoptr(qed_item) item = qed_corpus_get(corpus, *next, error);
        if (item && !qed_batch_has_room(batch, item->window))
            break;
        if (!item || !qed_batch_add(batch, p->pretrained, item->window, error))
            return false;
    }
    qed_batch_upload(batch);
    qed_encoder_run(p->encoder, batch, p->mix);
    qed_buffer_read(batch->device, p->mix, batch->inputs,
                    sizeof(float) * batch->rows * batch->width);
    return qed_device_wait(batch->device, error);
}

// The sums and the sums of squares of a matrix's columns.
typedef struct {
    double rows;
    int width;
    double sums[];
} tally;

static tally *tally_new(int width)
{
    tally *made = g_malloc0(sizeof *made + sizeof(double[2]) * width);
    made->width = width;
    return made;
}

static void tally_add(tally *to, const float *x, int rows)
{
    to->rows += rows;
    for (int row = 0; row < rows; row++)
        for (int i = 0; i < to->width; i++, x++) {
            to->sums[i] += *x;
            to->sums[to->width + i] += (double)*x * *x;
        }
}

static void tally_moments(const tally *of, float *moments)
{
    for (int i = 0; i < of->width; i++) {
        const double mean = of->sums[i] / of->rows;
        moments[i] = (float)mean;
        moments[of->width + i] =
            (float)sqrt(fmax(of->sums[of->width + i] / of->rows - mean * mean, 0));
    }
}

static void standardise(const tally *states, float *standardiser)
{
    tally_moments(states, standardiser);
    for (int i = 0; i < states->width; i++) {
        const float gain = 1 / (standardiser[states->width + i] + 1e-3F);
        standardiser[states->width + i] = -standardiser[i] * gain;
        standardiser[i] = gain;
    }
}

typedef struct {
    qed_device *device;
    GPtrArray *tallies; // by layer and role
} watcher;

static void watch(void *context, int layer, qed_linear_role role, qed_buffer *input, int rows)
{
    const watcher *w = context;
    tally *to = w->tallies->pdata[layer * QED_LINEARS + role];
    g_autofree float *x = g_new(float, (size_t)rows * to->width);
    qed_buffer_read(w->device, input, x, sizeof(float) * rows * to->width);
    if (qed_device_wait(w->device, NULL))
        tally_add(to, x, rows);
}

static void put_moments(const GPtrArray *tallies, qed_tensors *out)
{
    for (unsigned i = 0; i < tallies->len; i++) {
        const tally *each = tallies->pdata[i];
        g_autofree float *moments = g_new(float, 2 * (size_t)each->width);
        tally_moments(each, moments);
        qed_tensors_put(out,
                        qed_linear_tensor((int)i / QED_LINEARS, i % QED_LINEARS, "moments").text,
                        (qed_shape){2, each->width}, moments, QED_STORE_F16);
    }
}

bool qed_calibrate(const qed_encoding *encoding, const qed_corpus *corpus, qed_tensors *out,
                   float *standardiser, GError **error)
{
    g_auto(pass) p = {0};
    if (!pass_open(&p, encoding, QED_F32, error))
        return false;
    const qed_config *config = &p.pretrained->config;
    g_autoptr(GPtrArray) tallies = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < config->layers * QED_LINEARS; i++)
        g_ptr_array_add(tallies, tally_new(qed_config_inputs(config, i % QED_LINEARS)));
    g_autofree tally *states = tally_new(config->width);
    watcher context = {encoding->device, tallies};
    qed_encoder_set_watch(p.encoder, watch, &context);

    const size_t count = qed_corpus_count(corpus), stride = count / CALIBRATION_ITEMS + 1;
    for (size_t next = 0; next < count;) {
        if (!run_next(&p, corpus, &next, stride, error))
            return false;
        tally_add(states, p.batch->inputs, p.batch->rows);
    }
    put_moments(tallies, out);
    if (standardiser)
        standardise(states, standardiser);
    return true;
}

static bool spool_batch(const qed_batch *batch, qed_spool *states, GError **error)
{
    const size_t width = (size_t)batch->width;
    g_autofree uint16_t *halves = g_new(uint16_t, batch->rows * width);
    for (size_t i = 0; i < batch->rows * width; i++)
        halves[i] = qed_to_f16(batch->inputs[i]);
    const int32_t *starts = &g_array_index(batch->starts, int32_t, 0);
    for (int i = 0; i < batch->count; i++) {
        const size_t rows =
            (size_t)((i + 1 < batch->count ? starts[i + 1] : batch->rows) - starts[i]);
        if (!qed_spool_add(states, halves + starts[i] * width, sizeof *halves * rows * width,
                           error))
            return false;
    }
    return true;
}

bool qed_cache_states(const qed_encoding *encoding, qed_precision precision,
                      const qed_corpus *corpus, qed_spool *states, GError **error)
{
    g_auto(pass) p = {0};
    if (!pass_open(&p, encoding, precision, error))
        return false;
    const size_t count = qed_corpus_count(corpus);
    for (size_t next = 0; next < count;) {
        if (!run_next(&p, corpus, &next, 1, error) || !spool_batch(p.batch, states, error))
            return false;
        qed_report_progress(encoding->observer, "encoding", (double)next / (double)count,
                            (double)next, "pairs");
    }
    return true;
}
