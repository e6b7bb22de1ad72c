#include "firmware/model/network.h"

#include "firmware/model/maths.h"

enum { STATE_ONE = 32767 };
enum { WIDEST_STATE = QED_STATE_EMBEDDING + QED_CHIP_MAX_EMBEDDING };
static const float NORM_EPSILON = 1e-5F;

_Static_assert(QED_CHIP_ROWS <= UINT8_MAX &&
                   QED_CHIP_GATES * QED_CHIP_MAX_UNITS <= QED_CHIP_WIDEST &&
                   QED_CHIP_WIDTHS * QED_CHIP_MAX_FILTERS + QED_SIDES * QED_CHIP_MAX_EMBEDDING <=
                       QED_CHIP_WIDEST,
               "the room is wide enough");

typedef struct {
    const qed_image_parts *parts;
    const qed_chip_inputs *inputs;
    qed_network_room *room;
} pass;

static void clear(float *x, int count)
{
    __builtin_memset(x, 0, sizeof *x * (size_t)count);
}

// Returns the codes' scale. What pads them may be anything, since its weights are zero.
static float quantise(const float *x, int count, int8_t *codes)
{
    const float largest = qed_chip_largest(x, count);
    qed_chip_round(x, count, QED_LARGEST_CODE / largest, codes);
    return largest / QED_LARGEST_CODE;
}

// A layer and a ReLU, on the first `inputs` of the room's values and in their place.
static void feed(qed_network_room *room, const qed_chip_layer *layer, int inputs,
                 const float *addends)
{
    qed_chip_multiply(layer, room->codes, quantise(room->values, inputs, room->codes), addends,
                      room->values);
    qed_chip_relu(room->values, layer->outputs);
}

static void list_partners(const pass *p)
{
    const qed_chip_inputs *in = p->inputs;
    uint16_t *starts = p->room->starts;
    for (int row = 0; row <= in->row_count; row++)
        starts[row] = 0;
    for (int i = 0; i < in->link_count; i++) {
        starts[in->mt_rows + in->links[i].src]++;
        starts[in->links[i].target]++;
    }
    for (int row = 1; row <= in->row_count; row++)
        starts[row] += starts[row - 1];
    for (int i = in->link_count - 1; i >= 0; i--) {
        const uint32_t src = in->mt_rows + in->links[i].src, target = in->links[i].target;
        p->room->partners[--starts[src]] = (uint8_t)target;
        p->room->partners[--starts[target]] = (uint8_t)src;
    }
}

typedef struct {
    const uint8_t *rows;
    int count;
    float share; // of each in their mean
} partners;

static partners partners_of(const qed_network_room *room, int row)
{
    const int count = room->starts[row + 1] - room->starts[row];
    return (partners){room->partners + room->starts[row], count, 1 / (float)QED_MAX(count, 1)};
}

static void add_embedding(float *sums, const qed_chip_embeddings *table, size_t row, float share)
{
    qed_chip_add_codes(sums, table->codes + row * table->width,
                       share * (float)table->steps[row] * *table->unit, table->width);
}

static void embed_word(const qed_image_parts *parts, const qed_word_input *word, float *sums)
{
    const qed_image *image = parts->header;
    clear(sums, parts->words.width);
    add_embedding(sums, &parts->words, word->row, 1);
    for (int i = 0; image->affix_rows > 0 && word->row != QED_END_ROW && i < QED_AFFIXES; i++)
        add_embedding(sums, &parts->words, image->word_rows + word->affixes[i] % image->affix_rows,
                      1);
}

// The convolution adds up several rows as whole numbers, so all embeddings share one scale. Making
// them twice takes less room than keeping them as floats.
static void embed(const pass *p)
{
    qed_network_room *room = p->room;
    const int width = p->parts->words.width;
    float largest = 0;
    for (int row = 0; row < p->inputs->row_count; row++) {
        embed_word(p->parts, &p->inputs->rows[row], room->values);
        const float own = qed_chip_largest(room->values, width);
        largest = QED_MAX(largest, own);
    }
    room->embedded_scale = largest / QED_LARGEST_CODE;
    for (int row = 0; row < p->inputs->row_count; row++) {
        embed_word(p->parts, &p->inputs->rows[row], room->values);
        qed_chip_round(room->values, width, QED_LARGEST_CODE / largest, room->embedded[row]);
    }
}

// Of the rows that lie `step` from some source words.
static void put_mean(const pass *p, partners source, int step, int8_t *to)
{
    const int width = p->parts->words.width;
    clear(p->room->values, width);
    for (int i = 0; i < source.count; i++) {
        const int row = source.rows[i] + step;
        if (row >= p->inputs->mt_rows && row < p->inputs->row_count)
            qed_chip_add_codes(p->room->values, p->room->embedded[row], 1, width);
    }
    qed_chip_round(p->room->values, width, source.share, to);
}

// Zeros lie before and after the rows' contexts, so that any window is one run of bytes.
static int8_t *context_of(const pass *p, int row)
{
    return p->room->contexts +
           (size_t)(QED_CHIP_REACH + row) * QED_CHIP_SLOTS * p->parts->words.width;
}

static void make_contexts(const pass *p)
{
    const int rows = p->inputs->mt_rows;
    const size_t width = (size_t)p->parts->words.width;
    __builtin_memset(p->room->contexts, 0,
                     (size_t)(context_of(p, rows + QED_CHIP_REACH) - p->room->contexts));
    for (int row = 0; row < rows; row++) {
        int8_t *to = context_of(p, row);
        for (int step = -1; step <= 1; step++, to += width) {
            if (row + step >= 0 && row + step < rows)
                __builtin_memcpy(to, p->room->embedded[row + step], width);
            put_mean(p, partners_of(p->room, row), step, to + QED_CHIP_SLOTS / 2 * width);
        }
    }
}

// Leaves the convolution's outputs and the classes' embeddings in the values, and counts them.
static int join(const pass *p, int row)
{
    const qed_chip_embeddings *pos = &p->parts->pos;
    float *values = p->room->values;
    int count = 0;
    for (int reach = 0; reach < QED_CHIP_WIDTHS; reach++) {
        const qed_chip_layer *layer = &p->parts->convolutions[reach];
        qed_chip_multiply(layer, context_of(p, row - reach), p->room->embedded_scale, layer->biases,
                          values + count);
        count += layer->outputs;
    }
    qed_chip_relu(values, count);
    if (pos->width == 0)
        return count;
    const partners source = partners_of(p->room, row);
    clear(values + count, QED_SIDES * pos->width);
    add_embedding(values + count, pos, p->inputs->rows[row].class, 1);
    for (int i = 0; i < source.count; i++)
        add_embedding(values + count + pos->width, pos, p->inputs->rows[source.rows[i]].class,
                      source.share);
    return count + QED_SIDES * pos->width;
}

// The features are bytes already, and would lose their fine steps under the others' scale.
static const float *weigh_features(const pass *p, int row)
{
    for (int i = 0; i < QED_FEATURES; i++)
        p->room->codes[i] = (int8_t)(p->inputs->rows[row].features[i] - QED_FEATURE_ZERO);
    qed_chip_multiply(&p->parts->features, p->room->codes, 1, p->parts->features.biases,
                      p->room->terms);
    return p->room->terms;
}

// From a stage's input in the values to that of its GRU.
static void feed_stage(qed_network_room *room, const qed_chip_stage *stage, int row, int inputs,
                       const float *addends)
{
    const int width = 2 * stage->units;
    feed(room, &stage->feeds[0], inputs, addends);
    feed(room, &stage->feeds[1], width, stage->feeds[1].biases);
    room->fed_scales[row] = quantise(room->values, width, room->fed[row]);
}

// From the terms of the input and of the state, each [reset, update, candidate][units]. The tanh is
// a stretched sigmoid.
static void step_gru(float *input, const float *recurrent, float *state, int units)
{
    const float *reset = input, *update = input + units,
                *remembered = recurrent + 2 * (size_t)units;
    float *candidate = input + 2 * (size_t)units;
    qed_chip_add(input, recurrent, 1, 2 * units);
    qed_chip_sigmoid(input, 2 * units);
    for (int i = 0; i < units; i++)
        candidate[i] = 2 * (candidate[i] + reset[i] * remembered[i]);
    qed_chip_sigmoid(candidate, units);
    for (int i = 0; i < units; i++) {
        const float fresh = 2 * candidate[i] - 1;
        state[i] = fresh + update[i] * (state[i] - fresh);
    }
}

static void run_direction(const pass *p, const qed_chip_stage *stage, int direction)
{
    qed_network_room *room = p->room;
    const qed_chip_layer *gates = &stage->gates[direction], *loop = &stage->recurrent[direction];
    const int rows = p->inputs->mt_rows, units = stage->units;
    float state[QED_CHIP_MAX_UNITS] = {0};
    for (int step = 0; step < rows; step++) {
        const int row = direction == 0 ? step : rows - 1 - step;
        qed_chip_multiply(gates, room->fed[row], room->fed_scales[row], gates->biases,
                          room->values);
        qed_chip_multiply(loop, room->codes, quantise(state, units, room->codes), loop->biases,
                          room->terms);
        step_gru(room->values, room->terms, state, units);
        for (int i = 0; i < units; i++)
            room->states[row][direction * units + i] =
                (int16_t)(qed_chip_float){state[i] * STATE_ONE + QED_ROUNDER}.bits;
    }
}

static void run_gru(const pass *p, const qed_chip_stage *stage)
{
    for (int direction = 0; direction < QED_CHIP_DIRECTIONS; direction++)
        run_direction(p, stage, direction);
}

// Leaves a row of the GRU's output in the values, and returns its width.
static int normalise(qed_network_room *room, const qed_chip_stage *stage, int row)
{
    const int width = QED_CHIP_DIRECTIONS * stage->units;
    const int16_t *states = room->states[row];
    int32_t sum = 0;
    for (int i = 0; i < width; i++)
        sum += states[i];
    const float mean = (float)sum / (float)width;
    float squares = 0;
    for (int i = 0; i < width; i++) {
        room->values[i] = (float)states[i] - mean;
        squares += room->values[i] * room->values[i];
    }
    const float factor =
        qed_chip_inverse_root(squares / (float)width + NORM_EPSILON * STATE_ONE * STATE_ONE);
    for (int i = 0; i < width; i++)
        room->values[i] = room->values[i] * factor * stage->gains[i] + stage->biases[i];
    return width;
}

static void encode(const pass *p)
{
    qed_network_room *room = p->room;
    const qed_chip_stage *first = &p->parts->stages[0], *second = &p->parts->stages[1];
    const qed_chip_layer *tops = p->parts->tops;
    const int rows = p->inputs->mt_rows;
    for (int row = 0; row < rows; row++) {
        const int inputs = join(p, row);
        feed_stage(room, first, row, inputs, weigh_features(p, row));
    }
    run_gru(p, first);
    for (int row = 0; row < rows; row++)
        feed_stage(room, second, row, normalise(room, first, row), second->feeds[0].biases);
    run_gru(p, second);
    for (int row = 0; row < rows; row++) {
        feed(room, &tops[0], normalise(room, second, row), tops[0].biases);
        feed(room, &tops[1], tops[0].outputs, tops[1].biases);
        for (int i = 0; i < QED_CHIP_MAX_UNITS / 4; i++)
            room->hidden[row][i] = i < tops[1].outputs ? room->values[i] : 0;
    }
}

// A source word has the mean of its MT words' outputs, or else that of the MT's end.
static void make_state(const pass *p, int row, float *state)
{
    const qed_network_room *room = p->room;
    const bool is_source = row >= p->inputs->mt_rows;
    const uint8_t own = (uint8_t)QED_MIN(row, p->inputs->mt_rows - 1);
    const partners linked = partners_of(room, row);
    const partners from = is_source && linked.count > 0 ? linked : (partners){&own, 1, 1};
    for (int i = 0; i < QED_FEATURES; i++)
        state[i] = (float)p->inputs->rows[row].features[i] * (1.0F / QED_FEATURE_ONE);
    clear(state + QED_STATE_HIDDEN, p->parts->state_width - QED_STATE_HIDDEN);
    for (int each = 0; each < from.count; each++)
        qed_chip_add(state + QED_STATE_HIDDEN, room->hidden[from.rows[each]], from.share,
                     QED_STATE_EMBEDDING - QED_STATE_HIDDEN);
    if (is_source)
        qed_chip_add_codes(state + QED_STATE_EMBEDDING, room->embedded[row], room->embedded_scale,
                           p->parts->words.width);
}

static float weigh(const float *weights, const float *x, int count)
{
    float sum = weights[count];
    for (int i = 0; i < count; i++)
        sum += weights[i] * x[i];
    return sum;
}

static qed_chip_verdict judge(const qed_image_parts *parts, int tag, const float *state)
{
    const float p_bad = 1 / (1 + qed_chip_exp(-weigh(parts->tags[tag], state, parts->state_width)));
    return (qed_chip_verdict){p_bad, p_bad >= parts->header->thresholds[tag]};
}

// Means differ little from pair to pair, so a second product takes in what rounding left over.
static float read_hter(const pass *p, float *mean)
{
    const qed_chip_layer *layer = &p->parts->pooled;
    qed_network_room *room = p->room;
    for (int part = 0; part < 2; part++) {
        const float scale = quantise(mean, layer->inputs, room->codes);
        qed_chip_multiply(layer, room->codes, scale, part == 0 ? layer->biases : room->values,
                          room->values);
        qed_chip_add_codes(mean, room->codes, -scale, layer->inputs);
    }
    for (int i = 0; i < layer->outputs; i++)
        room->values[i] = 1 - 2 / (1 + qed_chip_exp(2 * room->values[i]));
    return qed_within_unit(weigh(p->parts->hter, room->values, layer->outputs));
}

static void read_out(const pass *p, qed_chip_result *result)
{
    const int mt_rows = p->inputs->mt_rows, rows = p->inputs->row_count;
    const float share = 1 / (float)rows;
    float *state = p->room->values, mean[WIDEST_STATE] = {0};
    for (int row = 0; row < rows; row++) {
        make_state(p, row, state);
        qed_chip_add(mean, state, share, p->parts->state_width);
        if (row < mt_rows - 1)
            result->mt[row] = judge(p->parts, QED_CHIP_MT_TAG, state);
        if (row < mt_rows)
            result->gaps[row] = judge(p->parts, QED_CHIP_GAP_TAG, state);
        else
            result->src[row - mt_rows] = judge(p->parts, QED_CHIP_SRC_TAG, state);
    }
    result->hter = read_hter(p, mean);
}

void qed_chip_run_network(const qed_image_parts *parts, const qed_chip_inputs *inputs,
                          qed_network_room *room, qed_chip_result *result)
{
    const pass p = {parts, inputs, room};
    list_partners(&p);
    embed(&p);
    make_contexts(&p);
    encode(&p);
    read_out(&p, result);
}
