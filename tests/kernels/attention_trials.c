// As in qed_trial_attention, the sequence of `shape.rows` lies between two short ones.
#include "device/ops/attention.h"
#include "opencl/layout.h"
#include "tests/kernels/training_trials.h"
#include "tests/support/masks.h"
#include "tests/support/twin.h"

#include <math.h>
#include <string.h>

enum { SEQUENCES = 3, QUERIES = 0, KEYS, VALUES, PARTS };

typedef struct {
    qed_backend *backend;
    size_t rows, width, head_width, heads;
    int ends[SEQUENCES + 1];
    qed_sequences sequences;
    qed_dropout dropout;
    float *mask; // [heads][rows][rows], or NULL to keep every weight
} problem;

static void problem_clear(problem *p)
{
    qed_buffer_free(p->sequences.blocks);
    qed_buffer_free(p->dropout.seeds);
    g_free(p->mask);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(problem, problem_clear)

static problem pose(qed_backend *backend, qed_trial_shape shape, float rate)
{
    const int rows = shape.rows + 4;
    problem p = {.backend = backend,
                 .rows = rows,
                 .width = shape.width,
                 .head_width = shape.head_width,
                 .heads = shape.width / shape.head_width,
                 .ends = {0, 1, 1 + shape.rows, rows},
                 .dropout = {consecutive_seeds(backend->device, rows), 5, rate}};
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(qed_query_block));
    for (int i = 0; i < SEQUENCES; i++)
        qed_add_query_blocks(blocks, p.ends[i], p.ends[i + 1]);
    p.sequences = (qed_sequences){
        qed_buffer_copy(backend->device, blocks->data, sizeof(qed_query_block) * blocks->len),
        (int)blocks->len, rows};
    return p;
}

// The padding is NaN, since training leaves anything there.
static qed_buffer *as_panels(const problem *p, const float *x, size_t width)
{
    const size_t padded = PADDED_ROWS(p->rows);
    g_autofree float *panels = g_new(float, padded *width);
    for (size_t row = 0; row < padded; row++)
        for (size_t i = 0; i < width; i++)
            panels[(i / PANEL * padded + row) * PANEL + i % PANEL] =
                row < p->rows ? x[row * width + i] : NAN;
    return qed_buffer_copy(p->backend->device, panels, sizeof *x * padded * width);
}

// One forward pass on the device.
typedef struct {
    qed_attention_record record;
    twin *out, *log_totals;
} pass;

static void pass_clear(pass *old)
{
    qed_buffer_free(old->record.qkv);
    twin_free(old->out);
    twin_free(old->log_totals);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(pass, pass_clear)

static pass forward(const problem *p, const float *qkv)
{
    twin *out = random_twin(p->backend->device, p->rows * p->width, 1);
    twin *log_totals = random_twin(p->backend->device, p->heads * PADDED_ROWS(p->rows), 2);
    const pass made = {{p->backend, (int)p->width, (int)p->head_width,
                        as_panels(p, qkv, PARTS * p->width), out->buffer, log_totals->buffer},
                       out,
                       log_totals};
    qed_attention_forward(&made.record, &p->sequences, p->dropout);
    return made;
}

// One query of one head, in the reference.
typedef struct {
    size_t head, row, begin, end;
} query;

// Where a head's share of a row's query, key or value begins.
static size_t place(const problem *p, size_t row, size_t part, size_t head)
{
    return (row * PARTS + part) * p->width + head * p->head_width;
}

static double dot(const problem *p, const float *a, const float *b)
{
    double sum = 0;
    for (size_t i = 0; i < p->head_width; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

static void add_scaled(const problem *p, float *to, double factor, const float *x)
{
    for (size_t i = 0; i < p->head_width; i++)
        to[i] += (float)(factor * x[i]);
}

static double kept(const problem *p, query q, size_t key)
{
    return p->mask ? p->mask[(q.head * p->rows + q.row) * p->rows + key] : 1;
}

// Fills weights[key], and returns their total before the division.
static double softmax(const problem *p, query q, const float *qkv, double *weights)
{
    double total = 0;
    for (size_t key = q.begin; key < q.end; key++) {
        const double score =
            dot(p, qkv + place(p, q.row, QUERIES, q.head), qkv + place(p, key, KEYS, q.head));
        total += weights[key] = exp(score / sqrt((double)p->head_width));
    }
    for (size_t key = q.begin; key < q.end; key++)
        weights[key] /= total;
    return total;
}

typedef struct {
    const float *qkv, *d_out;
    float *out, *log_totals, *d_qkv;
} arrays;

static void reference_query(const problem *p, query q, const arrays *a)
{
    const size_t at = q.row * p->width + q.head * p->head_width;
    g_autofree double *weights = g_new0(double, p->rows);
    g_autofree double *d_weights = g_new0(double, p->rows);
    a->log_totals[q.head * PADDED_ROWS(p->rows) + q.row] =
        (float)log2(softmax(p, q, a->qkv, weights));
    double mean = 0;
    for (size_t key = q.begin; key < q.end; key++) {
        const size_t value = place(p, key, VALUES, q.head);
        add_scaled(p, a->out + at, weights[key] * kept(p, q, key), a->qkv + value);
        add_scaled(p, a->d_qkv + value, weights[key] * kept(p, q, key), a->d_out + at);
        d_weights[key] = kept(p, q, key) * dot(p, a->d_out + at, a->qkv + value);
        mean += weights[key] * d_weights[key];
    }
    for (size_t key = q.begin; key < q.end; key++) {
        const size_t asks = place(p, q.row, QUERIES, q.head), answers = place(p, key, KEYS, q.head);
        const double d_score = weights[key] * (d_weights[key] - mean) / sqrt((double)p->head_width);
        add_scaled(p, a->d_qkv + asks, d_score, a->qkv + answers);
        add_scaled(p, a->d_qkv + answers, d_score, a->qkv + asks);
    }
}

static void reference(const problem *p, const arrays *a)
{
    memset(a->out, 0, sizeof(float) * p->rows * p->width);
    memset(a->d_qkv, 0, sizeof(float[PARTS]) * p->rows * p->width);
    for (size_t head = 0; head < p->heads; head++)
        for (int i = 0; i < SEQUENCES; i++)
            for (int row = p->ends[i]; row < p->ends[i + 1]; row++)
                reference_query(p, (query){head, row, p->ends[i], p->ends[i + 1]}, a);
}

static double error_both_ways(const problem *p)
{
    qed_device *device = p->backend->device;
    g_autoptr(twin) qkv = random_twin(device, PARTS * p->rows * p->width, 3);
    g_autoptr(twin) d_qkv = random_twin(device, qkv->count, 4);
    g_autoptr(twin) d_out = random_twin(device, p->rows * p->width, 5);
    g_autoptr(qed_buffer) d_panels = as_panels(p, d_out->host, p->width);
    g_auto(pass) run = forward(p, qkv->host);
    qed_attention_backward(&run.record, &p->sequences, p->dropout, d_panels, d_qkv->buffer);
    reference(p,
              &(arrays){qkv->host, d_out->host, run.out->host, run.log_totals->host, d_qkv->host});
    return twin_error(run.out) + twin_error(run.log_totals) + twin_error(d_qkv);
}

double trial_attention_both_ways(qed_backend *backend, qed_trial_shape shape)
{
    g_auto(problem) p = pose(backend, shape, 0);
    return error_both_ways(&p);
}

// With equal scores, and values that each have a one in a column of their own, the output shows the
// mask. That takes in `head_width` keys from `first` on.
static void reveal_keys(problem *p, size_t first)
{
    const size_t count = MIN(p->head_width, p->rows - first);
    g_autofree float *qkv = g_new0(float, PARTS * p->rows * p->width);
    for (size_t head = 0; head < p->heads; head++)
        for (size_t i = 0; i < count; i++)
            qkv[place(p, first + i, VALUES, head) + i] = 1;
    g_auto(pass) run = forward(p, qkv);
    twin_fetch(run.out);
    for (size_t head = 0; head < p->heads; head++)
        for (size_t row = 0; row < p->rows; row++)
            for (size_t i = 0; i < count; i++)
                p->mask[(head * p->rows + row) * p->rows + first + i] =
                    run.out->host[row * p->width + head * p->head_width + i] != 0
                        ? 1 / (1 - p->dropout.rate)
                        : 0;
}

// The masks of the long sequence, head after head.
static float *middle_masks(const problem *p)
{
    GArray *masks = g_array_new(false, false, sizeof(float));
    for (size_t head = 0; head < p->heads; head++)
        for (size_t row = p->ends[1]; row < (size_t)p->ends[2]; row++)
            g_array_append_vals(masks, p->mask + (head * p->rows + row) * p->rows + p->ends[1],
                                p->ends[2] - p->ends[1]);
    return (float *)g_array_free(masks, false);
}

double trial_attention_dropout(qed_backend *backend, qed_trial_shape shape)
{
    const float rate = 0.3F;
    g_auto(problem) p = pose(backend, shape, rate);
    p.mask = g_new0(float, p.heads *p.rows *p.rows);
    for (size_t first = 0; first < p.rows; first += p.head_width)
        reveal_keys(&p, first);
    const size_t length = shape.rows, head = length * length, all = p.heads * head;
    g_autofree float *m = middle_masks(&p);
    const bool is_random = is_dropout_mask(m, all, rate) &&
                           are_independent(m, m + 1, all - 1, rate) &&
                           are_independent(m, m + length, all - length, rate) &&
                           are_independent(m, m + head, all - head, rate);
    return is_random ? error_both_ways(&p) : INFINITY;
}
