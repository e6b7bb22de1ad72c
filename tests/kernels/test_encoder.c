// The encoder as a whole: the tiny one against plain C, and the real one against published values.
#include "device/ops/reference.h"
#include "host/base/home.h"
#include "host/hub/hub.h"
#include "tests/support/open_device.h"
#include "tests/support/states.h"
#include "tests/support/support.h"
#include "tests/support/tiny_model.h"

#include <string.h>

#define FIRST_LINE "0 17 201 5 99 2 2 43 44 180 3 7 120 64 31 250 9 77 2\n"
enum { FIRST_LENGTH = 19 };
static const char lines[] = FIRST_LINE "0 8 2 2 9 2\n";

static qed_device *device;
static qed_model *model;
static const qed_member *member;
static qed_pretrained *tiny;

static int start(void **state)
{
    const int failed = enter_scratch(state);
    write_tiny_encoder("encoder");
    model = make_tiny_model("encoder", 1);
    member = model->members->pdata[0];
    tiny = qed_pretrained_open(&member->encoder, NULL);
    device = open_device(qed_home());
    return failed;
}

static int stop(void **state)
{
    qed_device_free(device);
    qed_pretrained_free(tiny);
    qed_model_free(model);
    return leave_scratch(state);
}

// Returns the mix and then the last state, from one encoder for each range between `cuts`.
static GBytes *run_ranges(qed_precision precision, const int *cuts)
{
    g_autoptr(qed_backend) backend =
        qed_backend_new(device, precision, false, qed_device_describe(device)->isa);
    g_autoptr(qed_batch) batch = upload_lines(device, tiny, lines);
    const size_t count = (size_t)batch->rows * TINY_WIDTH;
    g_autoptr(qed_buffer) mix = qed_buffer_copy(device, batch->inputs, sizeof(float) * count);
    for (; cuts[0] < TINY_LAYERS; cuts++) {
        g_autoptr(qed_encoder) encoder =
            qed_encoder_new(&(qed_weights){tiny, member->tensors, NULL}, backend,
                            (qed_layer_range){cuts[0], cuts[1]},
                            &g_array_index(member->layer_mix, float, 0), batch->rows, NULL);
        assert_non_null(encoder);
        qed_encoder_run(encoder, batch, mix);
    }
    float *both = g_new(float, 2 * count);
    read_floats(device, mix, both, count);
    read_floats(device, batch->hidden, both + count, count);
    return g_bytes_new_take(both, sizeof(float[2]) * count);
}

static void ranges_in_turn_equal_one_run(G_GNUC_UNUSED void **state)
{
    for (qed_precision precision = QED_F32; precision < QED_PRECISIONS; precision++) {
        g_autoptr(GBytes) whole = run_ranges(precision, (int[]){0, TINY_LAYERS});
        g_autoptr(GBytes) two = run_ranges(precision, (int[]){0, 2, TINY_LAYERS});
        g_autoptr(GBytes) three = run_ranges(precision, (int[]){0, 1, 2, TINY_LAYERS});
        assert_true(g_bytes_equal(whole, two));
        assert_true(g_bytes_equal(whole, three));
    }
}

enum { VALUES = FIRST_LENGTH * TINY_WIDTH };

static void plain_linear(int layer, qed_linear_role role, const float *x, float *y)
{
    const int n = qed_config_outputs(&tiny->config, role);
    const int k = qed_config_inputs(&tiny->config, role);
    g_autofree float *weights = g_new(float, (size_t)n *k);
    g_autofree float *bias = g_new(float, n);
    assert_true(qed_pretrained_linear(tiny, layer, role, weights, bias, NULL));
    qed_reference_linear(x, weights, bias, y, FIRST_LENGTH, n, k);
}

static void add_scaled(float *to, const float *values, float factor)
{
    for (int i = 0; i < VALUES; i++)
        to[i] += factor * values[i];
}

static void plain_norm(int norm, float *x)
{
    float affine[2 * TINY_WIDTH];
    assert_true(qed_pretrained_norm(tiny, norm, affine, NULL));
    qed_reference_layer_norm(x, affine, tiny->config.epsilon, FIRST_LENGTH, TINY_WIDTH);
}

static void plain_layer(int layer, float *x)
{
    float wide[3 * VALUES], attended[VALUES], change[VALUES];
    plain_linear(layer, QED_QKV, x, wide);
    qed_reference_attention(wide, attended, FIRST_LENGTH, TINY_WIDTH, TINY_WIDTH / TINY_HEADS);
    plain_linear(layer, QED_ATTENDED, attended, change);
    add_scaled(x, change, 1);
    plain_norm(2 * layer + 1, x);
    plain_linear(layer, QED_UP, x, wide);
    qed_reference_gelu(wide, (size_t)FIRST_LENGTH * TINY_INNER);
    plain_linear(layer, QED_DOWN, wide, change);
    add_scaled(x, change, 1);
    plain_norm(2 * layer + 2, x);
}

static void the_mix_of_layers_matches_plain_c(G_GNUC_UNUSED void **state)
{
    float x[VALUES], expected[VALUES] = {0};
    g_autoptr(qed_batch) embedded = upload_lines(device, tiny, FIRST_LINE);
    memcpy(x, embedded->inputs, sizeof x);
    plain_norm(0, x);
    for (int layer = 0; layer <= TINY_LAYERS; layer++) {
        add_scaled(expected, x, g_array_index(member->layer_mix, float, layer));
        if (layer < TINY_LAYERS)
            plain_layer(layer, x);
    }
    const double tolerances[QED_PRECISIONS] = {2e-6, 5e-3, 2e-2};
    for (qed_precision precision = QED_F32; precision < QED_PRECISIONS; precision++) {
        g_autoptr(GBytes) mix = run_ranges(precision, (int[]){0, TINY_LAYERS});
        assert_near(qed_relative_error(g_bytes_get_data(mix, NULL), expected, VALUES), 0,
                    tolerances[precision]);
    }
}

// The values are those that the transformers library tests its own XLM-R with.
static void xlm_roberta_base_gives_the_published_values(G_GNUC_UNUSED void **state)
{
    const qed_encoder_pin pin = {.name = "FacebookAI/xlm-roberta-base"};
    g_autofree char *folder = qed_hub_locate(pin.name, NULL, NULL);
    if (!folder)
        skip();
    g_autoptr(GError) error = NULL;
    g_autoptr(qed_pretrained) base = qed_pretrained_open(&pin, &error);
    assert_no_error(error);
    g_autoptr(GArray) states =
        hidden_states(device, base, "0 581 10269 83 99942 136 60742 23 70 80583 18276 2");
    float(*values)[12][768] = (void *)states->data;
    const double last_feature[] = {-0.0101, 0.1218, -0.0803, 0.0801};
    for (size_t token = 0; token < G_N_ELEMENTS(last_feature); token++)
        assert_near(values[12][token][767], last_feature[token], 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_in_turn_equal_one_run),
        cmocka_unit_test(the_mix_of_layers_matches_plain_c),
        cmocka_unit_test(xlm_roberta_base_gives_the_published_values),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
