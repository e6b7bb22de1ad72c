// A model's own tensors laid over its encoder's.
#include "tests/support/expect.h"
#include "tests/support/tiny_model.h"

enum { N = TINY_INNER, K = TINY_WIDTH, RANK = 3 };

typedef struct {
    float weights[N][K], bias[N];
} layer;

static qed_pretrained *open_encoder(void)
{
    g_autoptr(GError) error = NULL;
    qed_pretrained *opened = qed_pretrained_open(&(qed_encoder_pin){.name = "encoder"}, &error);
    assert_no_error(error);
    return opened;
}

static layer *read_up(const qed_tensors *own, int number, bool merge, GError **error)
{
    g_autoptr(qed_pretrained) pretrained = open_encoder();
    layer *up = g_new0(layer, 1);
    qed_weights_linear(&(qed_weights){pretrained, own, NULL}, number, QED_UP, merge, up->weights[0],
                       up->bias, error);
    return up;
}

// Adds a random tensor, and copies it to `values`.
static void put(qed_tensors *own, const char *name, qed_shape shape, float *values)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(name));
    put_random(own, random, name, shape, 0, 1);
    assert_true(qed_tensors_read(own, name, shape, values, NULL));
}

static void a_low_rank_update_is_merged_into_its_layer(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_tensors) own = qed_tensors_new();
    g_autofree layer *base = read_up(own, 1, true, NULL);
    g_autofree layer *neighbour = read_up(own, 2, true, NULL);
    float a[RANK][K], b[RANK][N];
    put(own, "layer.1.up.lora_a", (qed_shape){RANK, K}, a[0]);
    put(own, "layer.1.up.lora_b", (qed_shape){RANK, N}, b[0]);

    g_autofree layer *merged = read_up(own, 1, true, NULL);
    for (int n = 0; n < N; n++)
        for (int k = 0; k < K; k++)
            assert_near(merged->weights[n][k] - base->weights[n][k],
                        b[0][n] * a[0][k] + b[1][n] * a[1][k] + b[2][n] * a[2][k], 1e-6);
    g_autofree layer *unmerged = read_up(own, 1, false, NULL);
    g_autofree layer *untouched = read_up(own, 2, true, NULL);
    assert_memory_equal(unmerged, base, sizeof(layer));
    assert_memory_equal(untouched, neighbour, sizeof(layer));
}

static void half_an_update_is_an_error(G_GNUC_UNUSED void **state)
{
    float values[RANK * N];
    g_autoptr(qed_tensors) own = qed_tensors_new();
    put(own, "layer.0.up.lora_a", (qed_shape){RANK, K}, values);
    put(own, "layer.1.up.lora_b", (qed_shape){RANK, N}, values);
    const char *lacking[] = {"lacks the tensor layer.0.up.lora_b", "layer.1.up.lora_a"};
    for (int number = 0; number < 2; number++) {
        g_autoptr(GError) error = NULL;
        g_free(read_up(own, number, true, &error));
        assert_contains(error ? error->message : NULL, lacking[number]);
    }
}

static void own_tensors_replace_the_encoders(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_tensors) own = qed_tensors_new();
    g_autofree layer *expected = read_up(own, 0, true, NULL);
    put(own, "layer.0.up.bias", (qed_shape){1, N}, expected->bias);
    g_autofree layer *with_bias = read_up(own, 0, true, NULL);
    assert_memory_equal(with_bias, expected, sizeof(layer));
    put(own, "layer.0.up.weight", (qed_shape){N, K}, expected->weights[0]);
    g_autofree layer *with_both = read_up(own, 0, true, NULL);
    assert_memory_equal(with_both, expected, sizeof(layer));

    float norm[2 * K], read[2 * K];
    put(own, "norm.3", (qed_shape){2, K}, norm);
    g_autoptr(qed_pretrained) pretrained = open_encoder();
    assert_true(qed_weights_norm(&(qed_weights){pretrained, own, NULL}, 3, read, NULL));
    assert_memory_equal(read, norm, sizeof norm);
}

static void an_encoder_may_come_in_shards(G_GNUC_UNUSED void **state)
{
    g_autoptr(qed_tensors) none = qed_tensors_new();
    g_autofree layer *expected = read_up(none, 0, true, NULL);
    g_autoptr(qed_tensors) second = qed_tensors_new();
    put(second, "roberta.encoder.layer.0.intermediate.dense.bias", (qed_shape){1, N},
        expected->bias);
    write_tensors(second, "encoder/2");
    assert_prints("mv encoder/model.safetensors encoder/1", "");
    write_text("encoder/model.safetensors.index.json",
               "{\"weight_map\": {\"a\": \"1\", \"b\": \"2\"}}");
    g_autofree layer *from_both = read_up(none, 0, true, NULL);
    assert_memory_equal(from_both, expected, sizeof(layer));
}

static int start(void **state)
{
    const int failed = enter_scratch(state);
    write_tiny_encoder("encoder");
    return failed;
}
#define encoder_test(test) cmocka_unit_test_setup_teardown(test, start, leave_scratch)

int main(void)
{
    const struct CMUnitTest tests[] = {
        encoder_test(a_low_rank_update_is_merged_into_its_layer),
        encoder_test(half_an_update_is_an_error),
        encoder_test(own_tensors_replace_the_encoders),
        encoder_test(an_encoder_may_come_in_shards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
