#include "host/export/conversion.h"

#include "host/align/dictionary.h"
#include "host/models/ceqe_weights.h"
#include "host/models/heads.h"

#include <math.h>
#include <string.h>

#define ADVICE "'qed train --arch ceqe --preset chip' makes a model that fits"
enum { KIB = 1024 };

static bool check_design(const char *name, const qed_ceqe_design *design, GError **error)
{
    const struct {
        const char *option;
        int value, most;
    } sizes[] = {{"--embedding", design->embedding, QED_CHIP_MAX_EMBEDDING},
                 {"--filters", design->filters, QED_CHIP_MAX_FILTERS},
                 {"--units", design->units, QED_CHIP_MAX_UNITS},
                 {"pos_embedding", design->pos_embedding, QED_CHIP_MAX_EMBEDDING}};
    g_autoptr(GString) faults = g_string_new(design->filters == 0 ? ", --without conv" : "");
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        if (sizes[i].value > sizes[i].most)
            g_string_append_printf(faults, ", %s %d (%d at most)", sizes[i].option, sizes[i].value,
                                   sizes[i].most);
    return faults->len == 0 ||
           qed_fail(error, QED_ERROR_MODEL, "a chip cannot run %s, which has %s; " ADVICE, name,
                    faults->str + strlen(", "));
}

bool qed_check_convertible(const qed_model *model, GError **error)
{
    const qed_member *member = qed_first_member(model);
    if (member->architecture == QED_CHIP)
        return qed_fail(error, QED_ERROR_MODEL, "%s is a chip image already", model->name);
    if (member->architecture != QED_CEQE || model->members->len != 1)
        return qed_fail(error, QED_ERROR_MODEL,
                        "a chip runs only a CEQE model of one member, and %s is none; " ADVICE,
                        model->name);
    for (int output = 0; output < QED_OUTPUTS; output++)
        if (!member->supplies[output])
            return qed_fail(error, QED_ERROR_MODEL,
                            "%s lacks the output '%s'; train it on a set with all labels, or with "
                            "post-edits",
                            model->name, qed_output_names[output]);
    return check_design(model->name, &member->design, error);
}

// A name is cut between characters. Languages that do not all fit are left unstated.
static void put_names(const qed_model *model, qed_image *image)
{
    const char *end = NULL;
    g_utf8_validate_len(model->name, MIN(strlen(model->name), sizeof image->name - 1), &end);
    memcpy(image->name, model->name, (size_t)(end - model->name));
    g_autoptr(GString) langs = g_string_new(NULL);
    for (unsigned i = 0; i < model->pairs->len; i++)
        g_string_append_printf(langs, "%s%s", i > 0 ? "," : "", (char *)model->pairs->pdata[i]);
    if (langs->len < sizeof image->langs)
        memcpy(image->langs, langs->str, langs->len);
}

static void put_header(const qed_model *model, const qed_tables *tables, qed_image *image)
{
    const qed_member *member = qed_first_member(model);
    memcpy(image->magic, QED_IMAGE_MAGIC, sizeof image->magic);
    image->version = QED_IMAGE_VERSION;
    put_names(model, image);
    image->embedding = member->design.embedding;
    image->pos_embedding = member->design.pos_embedding;
    image->filters = member->design.filters;
    image->units = member->design.units;
    image->affix_rows = member->design.affix_rows;
    image->word_rows = tables->rows;
    image->classes = tables->classes;
    image->word_slots = tables->words.size;
    image->dictionary_slots = qed_key_table_view(tables->stored[QED_DICTIONARY]).size;
    image->ngram_slots = tables->ngrams.size;
    memcpy(image->thresholds, member->thresholds, sizeof image->thresholds);
}

static bool check_size(const char *name, qed_image *image, GError **error)
{
    qed_image_parts parts;
    const size_t size = qed_image_lay_out(image, &parts);
    const size_t tables = sizeof(uint32_t) * ((size_t)image->dictionary_slots + image->ngram_slots);
    const size_t words = sizeof(uint32_t) * image->word_slots +
                         sizeof(uint16_t) * image->word_rows +
                         (parts.words.width + sizeof(uint16_t)) * parts.words.rows;
    image->size = (uint32_t)size;
    return size <= QED_CHIP_MAX_IMAGE_BYTES ||
           qed_fail(error, QED_ERROR_MODEL,
                    "the image of %s would take %zu KiB, but a chip has room for %d: %zu go by "
                    "--table-size, %zu by --vocabulary and --affix-rows, and %zu by --units and "
                    "--filters; " ADVICE,
                    name, (size + KIB - 1) / KIB, QED_CHIP_MAX_IMAGE_BYTES / KIB, tables / KIB,
                    words / KIB, (size - tables - words) / KIB);
}

static void copy_table(qed_key_table to, qed_key_table from)
{
    if (to.size > 0)
        memcpy(to.slots, from.slots, sizeof *to.slots * to.size);
}

static void put_tables(const qed_tables *tables, const qed_image_parts *parts)
{
    copy_table(parts->entries.words, tables->words);
    copy_table(parts->dictionary.table, qed_key_table_view(tables->stored[QED_DICTIONARY]));
    copy_table(parts->ngrams, tables->ngrams);
    memcpy((void *)parts->entries.row_classes, qed_entries_of(tables).row_classes,
           sizeof(uint16_t) * tables->rows);
    for (unsigned code = 0; code < QED_PROBABILITY_CODES; code++)
        ((float *)parts->dictionary.probabilities)[code] = qed_probability_of_code(code);
}

// Some rows and columns of a tensor.
typedef struct {
    float *values;
    int rows, columns;
    size_t stride;
} matrix;

static float *row_of(matrix m, int row)
{
    return m.values + (size_t)row * m.stride;
}

static matrix rows_of(matrix m, int first, int count)
{
    return (matrix){row_of(m, first), count, m.columns, m.stride};
}

static matrix columns_of(matrix m, int first, int count)
{
    return (matrix){m.values + first, m.rows, count, m.stride};
}

// Of the codes of a row.
static float step_of(matrix m, int row)
{
    float largest = QED_LEAST_MAGNITUDE;
    for (int i = 0; i < m.columns; i++)
        largest = fmaxf(largest, fabsf(row_of(m, row)[i]));
    return largest / QED_LARGEST_CODE;
}

// `biases` may be NULL.
static void put_layer(const qed_chip_layer *layer, matrix weights, const float *biases)
{
    for (int output = 0; output < weights.rows; output++) {
        const float step = ((float *)layer->scales)[output] = step_of(weights, output);
        ((float *)layer->biases)[output] = biases ? biases[output] : 0;
        for (int i = 0; i < weights.columns; i++)
            ((int8_t *)layer->codes)[qed_code_at(layer, output, i)] =
                (int8_t)lrintf(row_of(weights, output)[i] / step);
    }
}

static void put_embeddings(const qed_chip_embeddings *table, matrix values)
{
    float unit = 0;
    for (int row = 0; row < table->rows; row++)
        unit = fmaxf(unit, step_of(values, row) / (UINT16_MAX - 1));
    *(float *)table->unit = unit;
    int8_t *codes = (int8_t *)table->codes;
    for (int row = 0; row < table->rows; row++) {
        const float units = ceilf(step_of(values, row) / unit);
        ((uint16_t *)table->steps)[row] = (uint16_t)units;
        for (int i = 0; i < table->width; i++)
            *codes++ = (int8_t)lrintf(row_of(values, row)[i] / (units * unit));
    }
}

enum { HEAD_TAGS = QED_CEQE_TENSORS, HEAD_HIDDEN = HEAD_TAGS + 2, HEAD_HTER = HEAD_HIDDEN + 2 };
enum { TENSORS = HEAD_HTER + 2 };

// All of a model's tensors in their true sizes. A weight's bias follows it.
typedef struct {
    qed_ceqe_layout layout;
    matrix tensors[TENSORS];
} source;

static void source_clear(source *from)
{
    for (int i = 0; i < TENSORS; i++)
        g_free(from->tensors[i].values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(source, source_clear)

static matrix whole(float *values, qed_shape shape)
{
    return (matrix){values, (int)shape.rows, (int)shape.columns, shape.columns};
}

static bool read_heads(source *from, const qed_tensors *tensors, GError **error)
{
    const size_t width = (size_t)from->layout.states.width, outputs[] = {QED_TAG_KINDS, width, 1};
    for (int i = 0; i < TENSORS - HEAD_TAGS; i++) {
        const bool is_bias = i % 2 == 1;
        const qed_shape shape =
            is_bias ? (qed_shape){1, outputs[i / 2]} : (qed_shape){outputs[i / 2], width};
        float *values = g_new(float, shape.rows *shape.columns);
        from->tensors[HEAD_TAGS + i] = whole(values, shape);
        if (!qed_tensors_read(tensors, qed_head_tensor_name(i / 2, is_bias), shape, values, error))
            return false;
    }
    return true;
}

static bool read_source(source *from, const qed_tensors *tensors, GError **error)
{
    for (int i = 0; i < QED_CEQE_TENSORS; i++) {
        if (qed_padded_count(&from->layout.tensors[i]) == 0)
            continue;
        float *values = qed_ceqe_read(&from->layout, i, tensors, error);
        if (!values)
            return false;
        from->tensors[i] = whole(values, qed_ceqe_unpad(&from->layout.tensors[i], values));
    }
    return read_heads(from, tensors, error);
}

static bool check_finite(const source *from, const char *name, GError **error)
{
    for (const matrix *m = from->tensors; m < from->tensors + TENSORS; m++)
        for (size_t i = 0; i < m->rows * m->stride; i++)
            if (!isfinite(m->values[i]))
                return qed_fail(error, QED_ERROR_MODEL, "%s has weights that are not numbers",
                                name);
    return true;
}

static matrix weight_of(const source *from, int layer)
{
    return from->tensors[2 * (size_t)layer];
}

static const float *bias_of(const source *from, int layer)
{
    return from->tensors[2 * (size_t)layer + 1].values;
}

static void put_whole_layer(const qed_chip_layer *to, const source *from, int layer)
{
    put_layer(to, weight_of(from, layer), bias_of(from, layer));
}

// A filter's taps become one row, in the order of its window.
static void put_convolutions(const qed_image_parts *parts, const source *from)
{
    const matrix taps = weight_of(from, QED_TAPS);
    const int filters = from->layout.design.filters;
    for (int reach = 0; reach < QED_CHIP_WIDTHS; reach++) {
        const qed_chip_layer *layer = &parts->convolutions[reach];
        const qed_shape shape = {(size_t)filters, (size_t)layer->inputs};
        g_autofree float *values = g_new(float, shape.rows *shape.columns);
        const matrix joined = whole(values, shape);
        for (int filter = 0; filter < filters; filter++)
            for (int place = 0; place <= 2 * reach; place++)
                memcpy(row_of(joined, filter) + place * taps.stride,
                       row_of(taps, (reach * reach + place) * filters + filter),
                       sizeof(float) * taps.stride);
        put_layer(layer, joined, bias_of(from, QED_TAPS) + (size_t)reach * filters);
    }
}

// A model that was trained without some features never saw them, so their weights are still random.
static void weigh_features(matrix weights, const qed_ceqe_design *design, float factor)
{
    for (int row = 0; row < weights.rows; row++)
        for (int i = 0; i < MIN(weights.columns, QED_FEATURES); i++) {
            const bool is_read =
                i < QED_BASELINE_FEATURES ? design->baseline_features : design->own_features;
            row_of(weights, row)[i] *= is_read ? factor : 0;
        }
}

// The layer of the features has the bias, which also makes up for their zero.
static void put_first_feed(const qed_image_parts *parts, const source *from)
{
    const matrix all = weight_of(from, QED_FEED_1);
    const int first = from->layout.joined.features;
    const matrix features = columns_of(all, first, all.columns - first);
    const qed_chip_layer *layer = &parts->features;
    put_layer(&parts->stages[0].feeds[0], columns_of(all, 0, first), NULL);
    weigh_features(features, &from->layout.design, 1.0F / QED_FEATURE_ONE);
    put_layer(layer, features, bias_of(from, QED_FEED_1));
    for (int output = 0; output < features.rows; output++) {
        int sum = 0;
        for (int i = 0; i < features.columns; i++)
            sum += layer->codes[qed_code_at(layer, output, i)];
        ((float *)layer->biases)[output] += (float)(QED_FEATURE_ZERO * sum) * layer->scales[output];
    }
}

// All but its first layer.
static void put_stage(const qed_chip_stage *stage, const source *from, int index)
{
    const int gates = index == 0 ? QED_GATES_1 : QED_GATES_2, terms = QED_CHIP_GATES * stage->units;
    put_whole_layer(&stage->feeds[1], from, gates - 1);
    for (int direction = 0; direction < QED_CHIP_DIRECTIONS; direction++) {
        put_layer(&stage->gates[direction],
                  rows_of(weight_of(from, gates), direction * terms, terms),
                  bias_of(from, gates) + (size_t)direction * terms);
        put_whole_layer(&stage->recurrent[direction], from,
                        QED_RECURRENT + QED_CHIP_DIRECTIONS * index + direction);
    }
    const matrix norm = from->tensors[QED_NORMS + index];
    memcpy((void *)stage->gains, row_of(norm, 0), sizeof(float) * norm.stride);
    memcpy((void *)stage->biases, row_of(norm, 1), sizeof(float) * norm.stride);
}

static void put_row(const float *to, const matrix layer[2], int row, int count)
{
    memcpy((void *)to, row_of(layer[0], row), sizeof *to * count);
    ((float *)to)[count] = layer[1].values[row];
}

static void put_heads(const qed_image_parts *parts, const source *from)
{
    const matrix *tags = &from->tensors[HEAD_TAGS], *hidden = &from->tensors[HEAD_HIDDEN];
    g_assert(from->layout.states.embedding == QED_STATE_EMBEDDING &&
             from->layout.states.width == QED_CHIP_HEAD_UNITS);
    weigh_features(tags[0], &from->layout.design, 1);
    weigh_features(hidden[0], &from->layout.design, 1);
    for (int tag = 0; tag < QED_CHIP_TAGS; tag++)
        put_row(parts->tags[tag], tags, tag, parts->state_width);
    put_layer(&parts->pooled, columns_of(hidden[0], 0, parts->state_width), hidden[1].values);
    put_row(parts->hter, &from->tensors[HEAD_HTER], 0, QED_CHIP_HEAD_UNITS);
}

static void put_network(const qed_image_parts *parts, const source *from)
{
    put_embeddings(&parts->words, from->tensors[QED_WORD_EMBEDDINGS]);
    put_embeddings(&parts->pos, from->tensors[QED_POS_EMBEDDINGS]);
    put_convolutions(parts, from);
    put_first_feed(parts, from);
    put_whole_layer(&parts->stages[1].feeds[0], from, QED_FEED_3);
    for (int index = 0; index < QED_CHIP_GRUS; index++)
        put_stage(&parts->stages[index], from, index);
    put_whole_layer(&parts->tops[0], from, QED_FEED_5);
    put_whole_layer(&parts->tops[1], from, QED_FEED_6);
    put_heads(parts, from);
}

qed_image *qed_convert(const qed_model *model, const qed_image *header, GError **error)
{
    const qed_member *member = qed_first_member(model);
    g_autoptr(qed_tables) tables = qed_tables_read(member->tensors, error);
    if (!tables)
        return NULL;
    qed_image sized = *header;
    put_header(model, tables, &sized);
    g_auto(source) from = {.layout = qed_ceqe_lay_out(&member->design, tables)};
    if (!check_size(model->name, &sized, error) || !read_source(&from, member->tensors, error) ||
        !check_finite(&from, model->name, error))
        return NULL;
    qed_image *image = memcpy(g_malloc0(sized.size), &sized, sizeof sized);
    qed_image_parts parts;
    qed_image_lay_out(image, &parts);
    put_tables(tables, &parts);
    put_network(&parts, &from);
    return image;
}

void qed_rescale_hter(qed_image *image, float slope, float offset)
{
    qed_image_parts parts;
    qed_image_lay_out(image, &parts);
    float *weights = (float *)parts.hter;
    for (int i = 0; i <= QED_CHIP_HEAD_UNITS; i++)
        weights[i] *= slope;
    weights[QED_CHIP_HEAD_UNITS] += offset;
}
