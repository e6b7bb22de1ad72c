#include "device/ops/gather.h"

#include "device/internal.h"
#include "device/sources.h"

enum { VECTOR = 16, CPU_BLOCK = 256 };

// As in gather.cl.
typedef struct {
    int32_t to, first;
} sum;

typedef struct {
    int32_t from;
    float weight;
} term;

qed_gather qed_gather_new(int width, int source_width)
{
    return (qed_gather){width, source_width, g_array_new(false, false, sizeof(sum)),
                        g_array_new(false, false, sizeof(term))};
}

void qed_gather_clear(qed_gather *gather)
{
    g_clear_pointer(&gather->sums, g_array_unref);
    g_clear_pointer(&gather->terms, g_array_unref);
}

void qed_gather_reset(qed_gather *gather)
{
    g_array_set_size(gather->sums, 0);
    g_array_set_size(gather->terms, 0);
}

void qed_gather_begin(qed_gather *gather, size_t to)
{
    const sum next = {(int32_t)(to / VECTOR), (int32_t)gather->terms->len};
    g_array_append_val(gather->sums, next);
}

void qed_gather_add(qed_gather *gather, int row, float weight)
{
    const term next = {row * (gather->source_width / VECTOR), weight};
    g_array_append_val(gather->terms, next);
}

// The lists are copied at once, so the host may make the next while this one runs.
static void run(qed_device *device, qed_gather *gather, qed_buffer *in, qed_buffer *out, bool add)
{
    const int count = (int)gather->sums->len, block = device->info->kind == QED_CPU ? CPU_BLOCK : 1;
    if (count == 0)
        return;
    // The last sum needs an end, and no buffer may be empty.
    qed_gather_begin(gather, 0);
    qed_gather_add(gather, 0, 0);
    g_autoptr(qed_buffer) sums =
        qed_buffer_copy(device, gather->sums->data, sizeof(sum) * gather->sums->len);
    g_autoptr(qed_buffer) terms =
        qed_buffer_copy(device, gather->terms->data, sizeof(term) * gather->terms->len);
    g_array_set_size(gather->sums, count);
    g_array_set_size(gather->terms, gather->terms->len - 1);
    qed_launch(device, (qed_kernel){qed_source_gather, "gather", ""}, qed_divide_up(count, block),
               1,
               ARGUMENTS(BUFFER(in), BUFFER(out), BUFFER(sums), BUFFER(terms), INTEGER(count),
                         INTEGER(block), INTEGER(gather->width / VECTOR), INTEGER(add)));
}

void qed_gather_run(qed_device *device, qed_gather *gather, qed_buffer *source, qed_buffer *out)
{
    run(device, gather, source, out, false);
}

// A sum for each row that has terms, by a counting sort. So no two work-items write one place.
static qed_gather transpose(const qed_gather *gather, int rows)
{
    const int stride = gather->source_width / VECTOR;
    const sum *sums = (const sum *)gather->sums->data;
    const term *terms = (const term *)gather->terms->data;
    qed_gather turned = qed_gather_new(gather->width, VECTOR);
    g_autofree int32_t *next = g_new0(int32_t, rows);
    for (unsigned t = 0; t < gather->terms->len; t++)
        next[terms[t].from / stride]++;
    for (int32_t row = 0, first = 0; row < rows; row++) {
        const int32_t count = next[row];
        if (count > 0)
            g_array_append_vals(turned.sums, &(sum){row * stride, first}, 1);
        next[row] = first;
        first += count;
    }
    g_array_set_size(turned.terms, gather->terms->len);
    for (unsigned t = 0, s = 0; t < gather->terms->len; t++) {
        while (s + 1 < gather->sums->len && (unsigned)sums[s + 1].first <= t)
            s++;
        g_array_index(turned.terms, term, next[terms[t].from / stride]++) =
            (term){sums[s].to, terms[t].weight};
    }
    return turned;
}

void qed_gather_backward(qed_device *device, const qed_gather *gather, qed_buffer *d_out, int rows,
                         qed_buffer *d_source)
{
    g_auto(qed_gather) turned = transpose(gather, rows);
    run(device, &turned, d_out, d_source, true);
}
