#include "tests/support/chip_trials.h"

#include "firmware/model/inputs/keys.h"
#include "firmware/model/kernels.h"
#include "firmware/model/maths.h"

#include <string.h>

enum { MOST = 48, LONGEST = 7 * 6 * 32, GUARD = QED_RUN };

// A kernel works on `got`, and plain C on `wanted`. They begin alike, which also shows an overrun.
typedef struct {
    uint64_t random;
    float x[MOST], got[MOST + GUARD], wanted[MOST + GUARD];
    int8_t codes[LONGEST];
} trial;

static int8_t draw_code(trial *t)
{
    return (int8_t)(t->random = qed_key_add(t->random, 0));
}

static float draw_float(trial *t, float spread)
{
    t->random = qed_key_add(t->random, 0);
    return spread * (float)(int16_t)t->random / INT16_MAX;
}

static void begin(trial *t, float spread)
{
    for (int i = 0; i < MOST + GUARD; i++)
        t->got[i] = t->wanted[i] = draw_float(t, spread);
    for (int i = 0; i < MOST; i++)
        t->x[i] = draw_float(t, spread);
    for (int i = 0; i < LONGEST; i++)
        t->codes[i] = draw_code(t);
}

static bool agrees(const trial *t)
{
    for (int i = 0; i < MOST + GUARD; i++)
        if ((qed_chip_float){t->got[i]}.bits != (qed_chip_float){t->wanted[i]}.bits)
            return false;
    return true;
}

// With the largest products there are, or random ones.
static bool multiplies(trial *t, int outputs, int inputs, bool is_extreme)
{
    static int8_t weights[3 * QED_BLOCK_OUTPUTS * LONGEST];
    const qed_chip_layer layer = {weights, t->x, NULL, outputs, inputs};
    const float scale = 0.0123F;
    if (is_extreme)
        memset(t->codes, INT8_MIN, sizeof t->codes);
    for (int output = 0; output < outputs; output++) {
        int32_t sum = 0;
        for (int i = 0; i < inputs; i++) {
            const int8_t weight = (int8_t)(is_extreme ? INT8_MIN : draw_code(t));
            weights[qed_code_at(&layer, output, i)] = weight;
            sum += weight * t->codes[i];
        }
        t->wanted[output] += (float)sum * (t->x[output] * scale);
    }
    qed_chip_multiply(&layer, t->codes, scale, t->got, t->got);
    return agrees(t);
}

static bool multiplies_all_shapes(trial *t, int count)
{
    static const int inputs[] = {QED_BLOCK_INPUTS, 3 * QED_BLOCK_INPUTS, LONGEST};
    return multiplies(t, QED_BLOCK_OUTPUTS * (1 + count / QED_RUN % 3), inputs[count % 3],
                      count % 5 == 0);
}

static bool finds_largest(trial *t, int count)
{
    t->wanted[0] = QED_LEAST_MAGNITUDE;
    for (int i = 0; i < qed_pad(count, QED_RUN); i++)
        t->wanted[0] = QED_MAX(t->wanted[0], QED_MAX(t->x[i], -t->x[i]));
    t->got[0] = qed_chip_largest(t->x, count);
    return agrees(t);
}

static int nearest_even(float x)
{
    const int below = (int)x - ((float)(int)x > x);
    const float rest = x - (float)below;
    return below + (rest > 0.5F || (rest == 0.5F && below % 2 != 0));
}

static bool rounds(trial *t, int count)
{
    int8_t wanted[LONGEST];
    memcpy(wanted, t->codes, sizeof wanted);
    for (int i = 0; i < qed_pad(count, QED_RUN); i++) {
        t->x[i] = i % 2 ? draw_float(t, 2 * QED_LARGEST_CODE) : (float)draw_code(t); // many ties
        wanted[i] = (int8_t)nearest_even(t->x[i] * 0.5F);
    }
    qed_chip_round(t->x, count, 0.5F, t->codes);
    return memcmp(wanted, t->codes, sizeof wanted) == 0;
}

static bool rectifies(trial *t, int count)
{
    for (int i = 0; i < qed_pad(count, QED_RUN); i++)
        t->wanted[i] = t->wanted[i] > 0 ? t->wanted[i] : 0;
    qed_chip_relu(t->got, count);
    return agrees(t);
}

static bool squashes(trial *t, int count)
{
    for (int i = 0; i < qed_pad(count, QED_RUN); i++)
        t->wanted[i] = 1 / (1 + qed_chip_exp(-t->wanted[i]));
    qed_chip_sigmoid(t->got, count);
    return agrees(t);
}

static bool adds(trial *t, int count)
{
    for (int i = 0; i < qed_pad(count, QED_RUN); i++)
        t->wanted[i] = t->wanted[i] + t->x[i] * 0.3F + (float)t->codes[i] * 0.07F;
    qed_chip_add(t->got, t->x, 0.3F, count);
    qed_chip_add_codes(t->got, t->codes, 0.07F, count);
    return agrees(t);
}

const char *find_wrong_chip_kernel(void)
{
    static const struct {
        const char *name;
        bool (*is_right)(trial *t, int count);
    } kernels[] = {{"multiply", multiplies_all_shapes},
                   {"largest", finds_largest},
                   {"round", rounds},
                   {"relu", rectifies},
                   {"sigmoid", squashes},
                   {"add", adds}};
    static const float spreads[] = {0, 1e-3F, 4, 100};
    static trial t;
    t.random = 1;
    for (size_t k = 0; k < sizeof kernels / sizeof *kernels; k++)
        for (size_t s = 0; s < sizeof spreads / sizeof *spreads; s++)
            for (int count = 1; count <= MOST; count++) {
                begin(&t, spreads[s]);
                if (!kernels[k].is_right(&t, count))
                    return kernels[k].name;
            }
    return NULL;
}
