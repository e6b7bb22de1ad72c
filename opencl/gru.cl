// A bidirectional GRU (Cho et al., 2014, with the reset gate after the product, as in PyTorch).
//
// A work-item takes a tile's worth of sequences through all their steps in one direction, so each
// step's recurrent product is one row of tiles of multiply.h. The longest sequence comes first.
//
// A row of `gates` is [direction][reset, update, candidate][vectors], and a row of `states` is
// [direction][vectors].
#include "multiply.h"

enum { RESET, UPDATE, CANDIDATE, GATES };

// `packed` is the recurrent layer of n outputs and k inputs, or backward its transpose. `operands`
// and `products` are room for each work-item's tile. Only training has `kept` and `previous`.
#define DIRECTION_PARAMETERS(d)                                                                    \
    global const uint *packed##d, global float16 *kept##d, global float16 *previous##d
#define GRU_PARAMETERS                                                                             \
    global float16 *gates, global float16 *states, global const int2 *spans, int count, int units, \
        int gate_stride, int state_stride, int n, int k, global uint *operands,                    \
        global float16 *products, DIRECTION_PARAMETERS(0), DIRECTION_PARAMETERS(1)

typedef struct {
    job product;
    operand input;
    global float16 *products;
    global float16 *gates, *states, *kept, *previous;
    global const int2 *spans;
    int count, vectors, reversed;
} walk;

INLINE walk start_walk(GRU_PARAMETERS)
{
    const int reversed = get_global_id(1), first = get_global_id(0) * TILE_ROWS;
    const int vectors = (units + 15) / 16;
    const size_t room = (reversed * get_global_size(0) + get_global_id(0)) * TILE_ROWS;
    global const uint *packed = reversed ? packed1 : packed0;
    operands += room * ROW_LANES(k);
    return (walk){
        {operands, packed, n, k, 1, 0, 0, 0, 0, 1, 0, TILE_ROWS},
        input_of(operands, packed, n, k),
        products + room * (n / 16),
        gates + reversed * GATES * vectors,
        states + reversed * vectors,
        reversed ? kept1 : kept0,
        reversed ? previous1 : previous0,
        spans + first,
        min(TILE_ROWS, count - first),
        vectors,
        reversed,
    };
}

#define WALK_FROM_PARAMETERS                                                                       \
    start_walk(gates, states, spans, count, units, gate_stride, state_stride, n, k, operands,      \
               products, packed0, kept0, previous0, packed1, kept1, previous1)

INLINE int length_of(const walk *w, int sequence)
{
    return sequence < w->count ? w->spans[sequence].y - w->spans[sequence].x : 0;
}

INLINE int row_at(const walk *w, int sequence, int step, int from_end)
{
    return from_end ? w->spans[sequence].y - 1 - step : w->spans[sequence].x + step;
}

INLINE void multiply_all(walk *w, int how)
{
    for (w->product.panel = 0; w->product.panel < w->product.n / PANEL; w->product.panel++)
        make_rows(w->product, w->products, how);
}

// Makes the first `used` vectors of x, and zeros after them, a sequence's row of the operand.
INLINE void feed(const walk *w, int sequence, float16 *x, int used)
{
    for (int v = used; v < w->input.width / 16; v++)
        x[v] = 0;
    store_group(&w->input, sequence, 0, w->input.width / PANEL, x);
}

INLINE float16 sigmoid(float16 x)
{
    const float16 above = 1 / (1 + power_of_two(magnitude(x) * -M_LOG2E_F));
    return x < 0 ? 1 - above : above;
}

// In training `gates` is left with their values, `kept` with the candidate's recurrent term, and
// `previous` with the state before each step.
KERNEL gru_forward(GRU_PARAMETERS)
{
    walk w = WALK_FROM_PARAMETERS;
    const int vectors = w.vectors;
    float16 x[GRU_MAX_UNITS / 16];
    for (int i = 0; i < TILE_ROWS; i++)
        feed(&w, i, x, 0);
    for (int step = 0; step < length_of(&w, 0); step++) {
        multiply_all(&w, ROWS_SET);
        for (int i = 0; i < TILE_ROWS && step < length_of(&w, i); i++) {
            const size_t row = row_at(&w, i, step, w.reversed);
            const size_t before = row_at(&w, i, max(step - 1, 0), w.reversed);
            global float16 *in = w.gates + row * gate_stride;
            global const float16 *term = w.products + i * (n / 16);
            for (int v = 0; v < vectors; v++) {
                const int r = RESET * vectors + v, z = r + vectors, c = z + vectors;
                const float16 h = step > 0 ? w.states[before * state_stride + v] : 0;
                const float16 reset = sigmoid(in[r] + term[r]), update = sigmoid(in[z] + term[z]);
                const float16 candidate = 2 * sigmoid(2 * (in[c] + reset * term[c])) - 1;
                w.states[row * state_stride + v] = x[v] =
                    within(v, units, candidate + update * (h - candidate));
                if (!w.kept)
                    continue;
                in[r] = reset;
                in[z] = update;
                in[c] = candidate;
                w.kept[row * (n / 16) + c] = term[c];
                w.previous[row * (k / 16) + v] = h;
            }
            feed(&w, i, x, vectors);
        }
    }
}

// `states` holds their gradient. `gates` gets the gradient of the input's terms, and `kept` that of
// the recurrent ones. `products` carries the state's gradient from step to step.
KERNEL gru_backward(GRU_PARAMETERS)
{
    walk w = WALK_FROM_PARAMETERS;
    const int vectors = w.vectors;
    float16 x[GATES * GRU_MAX_UNITS / 16];
    for (int i = 0; i < TILE_ROWS; i++)
        feed(&w, i, x, 0);
    for (int step = 0; step < length_of(&w, 0); step++) {
        if (step > 0)
            multiply_all(&w, ROWS_ADD);
        for (int i = 0; i < TILE_ROWS && step < length_of(&w, i); i++) {
            const size_t row = row_at(&w, i, step, !w.reversed);
            global float16 *in = w.gates + row * gate_stride, *term = w.kept + row * (k / 16);
            global float16 *carried = w.products + i * (n / 16);
            for (int v = 0; v < vectors; v++) {
                const int r = RESET * vectors + v, z = r + vectors, c = z + vectors;
                const float16 reset = in[r], update = in[z], candidate = in[c];
                const float16 d = within(
                    v, units, w.states[row * state_stride + v] + (step > 0 ? carried[v] : 0));
                const float16 h = w.previous[row * (n / 16) + v];
                carried[v] = d * update;
                in[c] = d * (1 - update) * (1 - candidate * candidate);
                in[z] = term[z] = x[z] = d * (h - candidate) * update * (1 - update);
                in[r] = term[r] = x[r] = in[c] * term[c] * reset * (1 - reset);
                term[c] = x[c] = in[c] * reset;
            }
            feed(&w, i, x, GATES * vectors);
        }
    }
}
