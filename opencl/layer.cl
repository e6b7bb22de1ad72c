// A whole encoder layer in one launch, for a few rows on an x86 CPU. Its seven steps take tens of
// microseconds each, which is about what it takes a driver to wake its threads for a launch. The
// arithmetic is that of the separate kernels, bit for bit.
//
// Each step is cut into one part a work-item. A work-item claims its own part and then any that are
// left, so it never waits for one that has not started, and any one of them can finish the layer.
#include "attend.h"
#include "multiply.h"
#include "normalise.h"

enum { QKV, ATTENTION, ATTENDED, FIRST_NORM, UP, DOWN, SECOND_NORM, STEPS };

// About a fifth of a millisecond. A longer wait means that the other thread has lost its core.
#define PATIENCE 10000

typedef struct {
    global float16 *hidden, *qkv, *mix;
    global uint *narrow, *wide;
    global const uint *packed[4], *next;
    global const float16 *affine[2];
    global const int *blocks;
    int rows, block_count;
    float epsilon, mix_weight;
} layer;

INLINE int groups_of(int k)
{
    return IS_INT8 ? k / PANEL / GROUP_PANELS(k, IS_INT8) : 1;
}

INLINE job job_of(const layer *l, global const uint *x, int role, int n, int k, int groups,
                  int panel)
{
    return (job){x, l->packed[role], n, k, groups, 0, 0, 0, panel, 1, 0, l->rows};
}

INLINE int items_of(const layer *l, int step)
{
    return step == QKV         ? 3 * WIDTH / PANEL
           : step == ATTENTION ? l->block_count * (WIDTH / SPAN)
           : step == UP        ? INNER_WIDTH / PANEL / GROUP_PANELS(INNER_WIDTH, IS_INT8)
           : step == ATTENDED || step == DOWN ? WIDTH / PANEL
                                              : l->rows;
}

INLINE void run_item(const layer *l, int step, int item)
{
    if (step == QKV)
        make_panels(job_of(l, l->narrow, 0, 3 * WIDTH, WIDTH, 1, item), l->rows, l->qkv);
    else if (step == ATTENTION)
        attend(l->qkv, l->blocks + 3 * (item % l->block_count), item / l->block_count, l->rows,
               input_of(l->narrow, l->packed[1], WIDTH, WIDTH), 0, 0, 0, 0);
    else if (step == ATTENDED)
        make_rows(job_of(l, l->narrow, 1, WIDTH, WIDTH, groups_of(WIDTH), item), l->hidden,
                  ROWS_ADD);
    else if (step == FIRST_NORM)
        normalise(l->hidden, l->hidden, item, l->affine[0], l->epsilon, 0, 0,
                  input_of(l->narrow, l->packed[2], INNER_WIDTH, WIDTH));
    else if (step == UP)
        make_gelu(job_of(l, l->narrow, 2, INNER_WIDTH, WIDTH, 1, item),
                  input_of(l->wide, l->packed[3], WIDTH, INNER_WIDTH));
    else if (step == DOWN)
        make_rows(job_of(l, l->wide, 3, WIDTH, INNER_WIDTH, groups_of(INNER_WIDTH), item),
                  l->hidden, ROWS_ADD);
    else
        normalise(l->hidden, l->hidden, item, l->affine[1], l->epsilon, l->mix, l->mix_weight,
                  input_of(l->narrow, l->next, 3 * WIDTH, l->next ? WIDTH : 0));
}

// x86 keeps loads in order, so once the count is seen the work is too.
INLINE bool wait_for(volatile global uint *count, uint wanted)
{
    for (int spins = 0; spins < PATIENCE; spins++) {
        const bool reached = (int)(*count - wanted) >= 0;
        __asm__ volatile("pause" ::: "memory");
        if (reached)
            return true;
    }
    return false;
}

// `counters` holds the parts done, then the steps claimed of each part, a cache line apart. They
// run on from launch to launch; `launches` is how many came before.
KERNEL encoder_layer(global float16 *hidden, global float16 *qkv, global uint *narrow,
                     global uint *wide, global const uint *w_qkv, global const uint *w_attended,
                     global const uint *w_up, global const uint *w_down, global const uint *next,
                     global const float16 *first_affine, global const float16 *second_affine,
                     float epsilon, global float16 *mix, float mix_weight, global const int *blocks,
                     int block_count, int rows, volatile global uint *counters, uint launches)
{
    const layer l = {hidden,      qkv,
                     mix,         narrow,
                     wide,        {w_qkv, w_attended, w_up, w_down},
                     next,        {first_affine, second_affine},
                     blocks,      rows,
                     block_count, epsilon,
                     mix_weight};
    const int parts = get_global_size(0);
    for (int step = 0; step < STEPS; step++) {
        const uint turn = launches * STEPS + step;
        if (!wait_for(counters, turn * parts))
            return;
        for (int i = 0; i < parts; i++) {
            const int part = (get_global_id(0) + i) % parts, items = items_of(&l, step);
            volatile global uint *claimed = counters + COUNTER_STRIDE * (1 + part);
            if (*claimed != turn || atomic_cmpxchg(claimed, turn, turn + 1) != turn)
                continue;
            __asm__ volatile("" ::: "memory");
            for (int item = items * part / parts; item < items * (part + 1) / parts; item++)
                run_item(&l, step, item);
            __asm__ volatile("" ::: "memory");
            atomic_inc(counters);
        }
    }
}
