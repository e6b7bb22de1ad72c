#include "host/models/ceqe_weights.h"

#include "device/ops/conv.h"
#include "device/ops/gru.h"
#include "device/random.h"
#include "host/features/description.h"

#include <math.h>
#include <string.h>

enum { CONTEXT_WORDS = 6, BYTE_ZERO = 128 };
#define EMBEDDING_STEPS "words.step"

static const char *const layer_names[QED_CEQE_LAYERS] = {
    "conv",           "feed.1",        "feed.2",        "gru.1.input", "feed.3",
    "feed.4",         "gru.2.input",   "feed.5",        "feed.6",      "gru.1.forward",
    "gru.1.backward", "gru.2.forward", "gru.2.backward"};

static qed_axis exact(int size)
{
    return (qed_axis){1, size, size, size};
}

static qed_axis padded(int size)
{
    return (qed_axis){1, size, size, qed_round_up(size, QED_WIDTH_STEP)};
}

static qed_axis of_gru(int units, int parts)
{
    return (qed_axis){parts, units, qed_gru_stride(units), qed_gru_width(units, parts)};
}

static void set_tensor(qed_ceqe_layout *l, int index, const char *name, const char *part,
                       qed_axis rows, qed_axis columns)
{
    l->tensors[index] = (qed_ceqe_tensor){.rows = rows, .columns = columns};
    g_snprintf(l->tensors[index].name, sizeof l->tensors[index].name, "%s.%s", name, part);
}

// Returns the outputs.
static qed_axis set_layer(qed_ceqe_layout *l, int layer, qed_axis outputs, qed_axis inputs)
{
    set_tensor(l, 2 * layer, layer_names[layer], "weight", outputs, inputs);
    set_tensor(l, 2 * layer + 1, layer_names[layer], "bias", exact(1), outputs);
    return outputs;
}

// Two feed-forward layers of twice the units, and a GRU with its norm. Returns the outputs.
static qed_axis set_stage(qed_ceqe_layout *l, int gru, qed_axis inputs)
{
    const int units = l->units[gru], first = gru == 0 ? QED_FEED_1 : QED_FEED_3;
    const qed_axis fed = set_layer(l, first, padded(2 * units), inputs);
    set_layer(l, first + 1, fed, fed);
    set_layer(l, first + 2, of_gru(units, QED_DIRECTIONS * QED_GATES), fed);
    for (int direction = 0; direction < QED_DIRECTIONS; direction++)
        set_layer(l, QED_RECURRENT + QED_DIRECTIONS * gru + direction, of_gru(units, QED_GATES),
                  of_gru(units, 1));
    set_tensor(l, QED_NORMS + gru, gru == 0 ? "gru.1" : "gru.2", "norm", exact(2),
               of_gru(units, QED_DIRECTIONS));
    return of_gru(units, QED_DIRECTIONS);
}

qed_ceqe_layout qed_ceqe_lay_out(const qed_ceqe_design *design, const qed_tables *tables)
{
    const int context = CONTEXT_WORDS * design->embedding,
              filters = QED_CONV_WIDTHS * design->filters;
    qed_ceqe_layout l = {*design, tables->rows, tables->classes, padded(context).padded,
                         .units = {design->units, design->units / 2}};
    l.joined.pos = filters ? filters : context;
    l.joined.features = l.joined.pos + QED_SIDES * design->pos_embedding;
    const qed_axis joined = padded(l.joined.features + design->own_features * QED_FEATURES);
    l.joined.width = joined.padded;

    set_tensor(&l, QED_WORD_EMBEDDINGS, "words", "weight", exact(l.word_rows + design->affix_rows),
               exact(design->embedding));
    set_tensor(&l, QED_POS_EMBEDDINGS, "pos", "weight", exact(l.class_rows),
               exact(design->pos_embedding));
    set_layer(&l, QED_TAPS, exact(QED_CONV_TAPS * design->filters), padded(context));
    l.tensors[2 * QED_TAPS + 1].columns = exact(filters);
    const qed_axis top = set_stage(&l, 1, set_stage(&l, 0, joined));
    const qed_axis last = set_layer(&l, QED_FEED_6, padded(design->units / 4),
                                    set_layer(&l, QED_FEED_5, padded(design->units / 2), top));

    l.states.hidden = QED_FEATURES;
    l.states.hidden_width = qed_round_up(last.size, 16);
    l.states.embedding = l.states.hidden + l.states.hidden_width;
    l.states.width = padded(l.states.embedding + design->embedding).padded;
    return l;
}

static qed_shape true_shape(const qed_ceqe_tensor *t)
{
    return (qed_shape){(size_t)t->rows.parts * t->rows.size,
                       (size_t)t->columns.parts * t->columns.size};
}

static void copy_runs(const qed_ceqe_tensor *t, float *values, float *padded_values,
                      bool into_padded)
{
    const size_t size = sizeof *values * t->columns.size;
    for (size_t row = 0; row < true_shape(t).rows; row++)
        for (size_t part = 0; part < (size_t)t->columns.parts; part++, values += t->columns.size) {
            const size_t place = row / t->rows.size * t->rows.stride + row % t->rows.size;
            float *run = padded_values + place * t->columns.padded + part * t->columns.stride;
            memmove(into_padded ? run : values, into_padded ? values : run, size);
        }
}

// Takes `values`.
static float *pad(const qed_ceqe_tensor *t, float *values)
{
    const qed_shape shape = true_shape(t);
    if (shape.rows * shape.columns == qed_padded_count(t))
        return values;
    float *result = g_new0(float, qed_padded_count(t));
    copy_runs(t, values, result, true);
    g_free(values);
    return result;
}

qed_shape qed_ceqe_unpad(const qed_ceqe_tensor *tensor, float *values)
{
    copy_runs(tensor, values, values, false);
    return true_shape(tensor);
}

// The embeddings are most of a model, and lose nothing at a byte a value and a step for each row.
static bool read_embeddings(const qed_ceqe_tensor *t, const qed_tensors *tensors, float *values,
                            GError **error)
{
    const qed_shape shape = true_shape(t);
    g_autofree float *steps = g_new(float, shape.rows);
    g_autoptr(GBytes) bytes = qed_tensors_read_bytes(tensors, t->name, shape, error);
    if (!bytes ||
        !qed_tensors_read(tensors, EMBEDDING_STEPS, (qed_shape){1, shape.rows}, steps, error))
        return false;
    const uint8_t *codes = g_bytes_get_data(bytes, NULL);
    for (size_t row = 0; row < shape.rows; row++)
        for (size_t i = 0; i < shape.columns; i++)
            *values++ = (float)(*codes++ - BYTE_ZERO) * steps[row];
    return true;
}

static void put_embeddings(const qed_ceqe_tensor *t, const float *values, qed_tensors *tensors)
{
    const qed_shape shape = true_shape(t);
    g_autofree float *steps = g_new0(float, shape.rows);
    g_autofree uint8_t *codes = g_new(uint8_t, shape.rows * shape.columns);
    for (size_t row = 0, first = 0; row < shape.rows; row++, first += shape.columns) {
        for (size_t i = first; i < first + shape.columns; i++)
            steps[row] = fmaxf(steps[row], fabsf(values[i]) / (BYTE_ZERO - 1) + 1e-7F);
        for (size_t i = first; i < first + shape.columns; i++)
            codes[i] = (uint8_t)(BYTE_ZERO + lrintf(values[i] / steps[row]));
    }
    qed_tensors_put_bytes(tensors, t->name, shape, codes);
    qed_tensors_put(tensors, EMBEDDING_STEPS, (qed_shape){1, shape.rows}, steps, QED_STORE_F16);
}

float *qed_ceqe_read(const qed_ceqe_layout *layout, int index, const qed_tensors *tensors,
                     GError **error)
{
    const qed_ceqe_tensor *t = &layout->tensors[index];
    const qed_shape shape = true_shape(t);
    g_autofree float *values = g_new(float, shape.rows *shape.columns);
    const bool read = index == QED_WORD_EMBEDDINGS
                          ? read_embeddings(t, tensors, values, error)
                          : qed_tensors_read(tensors, t->name, shape, values, error);
    return read ? pad(t, g_steal_pointer(&values)) : NULL;
}

// Weights keep the spread of their inputs.
static float initial_spread(int index, size_t inputs)
{
    enum { MEAN_CONV_WIDTH = 4 };
    if (index == QED_WORD_EMBEDDINGS || index == QED_POS_EMBEDDINGS)
        return 0.1F;
    if (index >= QED_NORMS || index % 2 == 1)
        return 0;
    const int layer = index / 2;
    const bool is_gru = layer == QED_GATES_1 || layer == QED_GATES_2 || layer >= QED_RECURRENT;
    return sqrtf((is_gru ? 2.0F : 6.0F) /
                 (float)(inputs * (layer == QED_TAPS ? MEAN_CONV_WIDTH : 1)));
}

float *qed_ceqe_draw(const qed_ceqe_layout *layout, int index, GRand *random)
{
    const qed_shape shape = true_shape(&layout->tensors[index]);
    float *values = qed_random_floats(random, shape.rows * shape.columns, 0,
                                      initial_spread(index, shape.columns));
    for (size_t i = 0; index >= QED_NORMS && i < shape.columns; i++)
        values[i] = 1;
    return pad(&layout->tensors[index], values);
}

void qed_ceqe_put(const qed_ceqe_layout *layout, int index, const float *padded_values,
                  qed_tensors *tensors)
{
    const qed_ceqe_tensor *t = &layout->tensors[index];
    g_autofree float *values = g_memdup2(padded_values, sizeof *values * qed_padded_count(t));
    const qed_shape shape = qed_ceqe_unpad(t, values);
    if (index == QED_WORD_EMBEDDINGS)
        put_embeddings(t, values, tensors);
    else
        qed_tensors_put(tensors, t->name, shape, values, QED_STORE_F16);
}

qed_tables *qed_tables_read(const qed_tensors *tensors, GError **error)
{
    g_autoptr(GPtrArray) stored = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (int i = 0; i < QED_TABLES; i++) {
        const char *name = qed_table_names[i];
        GBytes *bytes =
            qed_tensors_read_bytes(tensors, name, qed_tensors_shape(tensors, name), error);
        if (!bytes)
            return NULL;
        g_ptr_array_add(stored, bytes);
    }
    return qed_tables_new((GBytes **)stored->pdata, error);
}

void qed_tables_put(const qed_tables *tables, qed_tensors *tensors)
{
    for (int i = 0; i < QED_TABLES; i++)
        qed_tensors_put_bytes(tensors, qed_table_names[i],
                              (qed_shape){1, g_bytes_get_size(tables->stored[i])},
                              g_bytes_get_data(tables->stored[i], NULL));
}
