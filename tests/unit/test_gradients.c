// The gradients of a whole network, against finite differences and against each other.
#include "device/ops/reference.h"
#include "device/random.h"
#include "host/base/home.h"
#include "host/models/heads.h"
#include "host/training/body.h"
#include "host/training/sets.h"
#include "tests/support/open_device.h"
#include "tests/support/support.h"
#include "tests/support/tiny_model.h"
#include "tests/support/tiny_network.h"

static qed_device *device;

static tiny_network *open_network(network_choices choices)
{
    return tiny_network_new(device, "encoder", choices);
}

// Each parameter's gradient, as an array of floats.
static GPtrArray *gradients_of(const tiny_network *tiny)
{
    GPtrArray *gradients = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < tiny->parameters->all->len; i++) {
        const qed_parameter *each = tiny->parameters->all->pdata[i];
        g_ptr_array_add(gradients, fetch(tiny, each, each->adam.gradient));
    }
    return gradients;
}

static void assert_gradients(const tiny_network *tiny, const GPtrArray *expected, double tolerance)
{
    g_autoptr(GPtrArray) actual = gradients_of(tiny);
    for (unsigned i = 0; i < actual->len; i++) {
        const qed_parameter *each = tiny->parameters->all->pdata[i];
        const double off =
            qed_relative_error(actual->pdata[i], expected->pdata[i], each->adam.count);
        if (!(off <= tolerance))
            fail_msg("the gradient of %s is off by %g", each->name, off);
    }
}

static double dot(const float *a, const float *b, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

static void move(const qed_adam *parameter, const float *start, const float *direction,
                 float distance)
{
    g_autofree float *moved = g_new(float, parameter->count);
    for (int i = 0; i < parameter->count; i++)
        moved[i] = start[i] + distance * direction[i];
    qed_buffer_write(device, parameter->values, moved, sizeof *moved * parameter->count);
    assert_true(qed_device_wait(device, NULL));
}

// The mean slope between two distances from the start.
static double measure_slope(const tiny_network *tiny, const qed_adam *parameter, const float *start,
                            const float *direction, const float ends[2])
{
    double losses[2];
    for (int i = 0; i < 2; i++) {
        move(parameter, start, direction, ends[i]);
        qed_network_refresh(tiny->network);
        losses[i] = learn(tiny, 0);
    }
    move(parameter, start, direction, 0);
    return (losses[1] - losses[0]) / (ends[1] - ends[0]);
}

// A ReLU that changes sides on the way spoils a measure, so CEQE may try several short ways.
static const float smooth_ways[][2] = {{-1e-3F, 1e-3F}};
static const float kinked_ways[][2] = {{-5e-5F, 5e-5F}, {0, 5e-5F},  {0, -5e-5F}, {-1e-5F, 1e-5F},
                                       {0, 2e-5F},      {0, -2e-5F}, {0, 5e-6F},  {0, -5e-6F}};

// Along a random direction whose elements have a variance of one, a fault anywhere in the gradient
// shows in the slope at about its own norm. Padding, which is zero, stays out of it.
static void check_slope(const tiny_network *tiny, const qed_parameter *parameter,
                        const float *gradient, GRand *random)
{
    const qed_adam *adam = &parameter->adam;
    const bool is_kinked = tiny->recipe.architecture == QED_CEQE;
    g_autofree float *start = fetch(tiny, parameter, adam->values);
    g_autofree float *direction = qed_random_floats(random, adam->count, 0, sqrtf(3));
    for (int i = 0; i < adam->count; i++)
        direction[i] = start[i] != 0 ? direction[i] : 0;
    const double expected = dot(gradient, direction, adam->count);
    const double norm = sqrt(dot(gradient, gradient, adam->count));
    double measured = NAN;
    for (size_t i = 0; i < (is_kinked ? G_N_ELEMENTS(kinked_ways) : 1); i++) {
        measured =
            measure_slope(tiny, adam, start, direction, (is_kinked ? kinked_ways : smooth_ways)[i]);
        if (fabs(measured - expected) < (is_kinked ? 2e-2 : 3e-3) * norm)
            return;
    }
    fail_msg("%s: the slope is %g, but a gradient of norm %g gives %g", parameter->name, measured,
             norm, expected);
}

static void check_network(network_choices choices, unsigned tensors, GRand *random)
{
    choices.dropout = 0.2;
    g_autoptr(tiny_network) tiny = open_network(choices);
    learn(tiny, 0);
    g_autoptr(GPtrArray) gradients = gradients_of(tiny);
    assert_int_equal(gradients->len, tensors + QED_HEAD_LAYERS);
    for (unsigned i = 0; i < gradients->len; i++)
        check_slope(tiny, tiny->parameters->all->pdata[i], gradients->pdata[i], random);
}

static void check_slopes(qed_tuning tuning, unsigned tensors_a_layer)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (qed_pooling pooling = QED_POOL_MEAN; pooling < QED_POOLINGS; pooling++)
        check_network((network_choices){.tuning = tuning, .pooling = pooling},
                      TINY_LAYERS * tensors_a_layer, random);
}

static void heads_alone_match_finite_differences(G_GNUC_UNUSED void **state)
{
    check_slopes(QED_TUNE_NOTHING, 0);
}

static void an_adapter_matches_finite_differences(G_GNUC_UNUSED void **state)
{
    check_slopes(QED_TUNE_ADAPTER, 2 * QED_LINEARS);
}

static void weights_biases_and_norms_match_finite_differences(G_GNUC_UNUSED void **state)
{
    check_slopes(QED_TUNE_ALL, 2 * QED_LINEARS + 2);
}

static void ceqe_matches_finite_differences_whole_and_without_each_part(G_GNUC_UNUSED void **state)
{
    qed_ceqe_design design;
    const struct {
        int *part;
        unsigned tensors;
    } left_out[] = {{&(int){0}, 0},
                    {&design.filters, 2},
                    {&design.pos_embedding, 1},
                    {&design.baseline_features, 0},
                    {&design.own_features, 0},
                    {&design.affix_rows, 0}};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(left_out); i++) {
        design = TINY_DESIGN;
        *left_out[i].part = 0;
        check_network((network_choices){.ceqe = &design}, QED_CEQE_TENSORS - left_out[i].tensors,
                      random);
    }
}

static void compare_with_plain_f32(network_choices choices, double tolerance)
{
    choices.dropout = 0.1;
    g_autoptr(tiny_network) other = open_network(choices);
    g_autoptr(tiny_network) plain = open_network((network_choices){
        .tuning = choices.tuning, .dropout = 0.1, .gemm = QED_GEMM_OWN, .ceqe = choices.ceqe});
    const double loss = learn(plain, 0);
    assert_near(learn(other, 0), loss, tolerance * loss);
    g_autoptr(GPtrArray) expected = gradients_of(plain);
    assert_gradients(other, expected, tolerance);
}

static void bf16_is_close_to_f32(G_GNUC_UNUSED void **state)
{
    for (qed_tuning tuning = QED_TUNE_ADAPTER; tuning <= QED_TUNE_ALL; tuning++)
        compare_with_plain_f32((network_choices){.tuning = tuning, .precision = QED_BF16}, 0.02);
    compare_with_plain_f32((network_choices){.ceqe = &TINY_DESIGN, .precision = QED_BF16}, 0.15);
}

static void int8_is_close_to_f32(G_GNUC_UNUSED void **state)
{
    compare_with_plain_f32((network_choices){.tuning = QED_TUNE_ADAPTER, .precision = QED_INT8},
                           0.06);
}

static void clblast_agrees_with_our_kernels(G_GNUC_UNUSED void **state)
{
    for (qed_tuning tuning = QED_TUNE_ADAPTER; tuning <= QED_TUNE_ALL; tuning++)
        compare_with_plain_f32((network_choices){.tuning = tuning, .gemm = QED_GEMM_CLBLAST}, 2e-5);
    compare_with_plain_f32((network_choices){.ceqe = &TINY_DESIGN, .gemm = QED_GEMM_CLBLAST}, 2e-5);
}

static void recomputing_changes_no_bit(G_GNUC_UNUSED void **state)
{
    for (qed_tuning tuning = QED_TUNE_ADAPTER; tuning <= QED_TUNE_ALL; tuning++)
        compare_with_plain_f32(
            (network_choices){.tuning = tuning, .gemm = QED_GEMM_OWN, .recompute = true}, 0);
}

// The tiny network's items again and again, until they no longer fit in one batch.
static GPtrArray *more_than_a_batch(const tiny_network *tiny, unsigned capacity)
{
    GPtrArray *items = g_ptr_array_new();
    for (unsigned tokens = 0; tokens <= capacity;) {
        qed_item *item = tiny->items->pdata[items->len % tiny->items->len];
        tokens += item->window->ids->len;
        g_ptr_array_add(items, item);
    }
    return items;
}

static void check_splitting(network_choices choices, unsigned capacity)
{
    choices.dropout = 0.2;
    g_autoptr(tiny_network) tiny = open_network(choices);
    g_autoptr(GPtrArray) items = more_than_a_batch(tiny, capacity);
    const double loss = learn_in_parts(tiny, items, items->len, 7);
    g_autoptr(GPtrArray) expected = gradients_of(tiny);
    assert_near(learn_in_parts(tiny, items, choices.ceqe ? 13 : 3, 7), loss, 1e-9);
    assert_gradients(tiny, expected, 2e-5);
}

static void splitting_a_step_changes_only_rounding(G_GNUC_UNUSED void **state)
{
    for (qed_tuning tuning = QED_TUNE_NOTHING; tuning <= QED_TUNE_ALL; tuning++)
        check_splitting((network_choices){.tuning = tuning}, QED_TRAINING_TOKENS);
    check_splitting((network_choices){.ceqe = &TINY_DESIGN}, QED_CEQE_TRAINING_ROWS);
}

static void take_steps(const tiny_network *tiny)
{
    for (long step = 1; step <= 3; step++) {
        learn(tiny, step);
        take_step(tiny, 1, step);
    }
}

static bool is_padding(qed_axis axis, size_t place)
{
    return (int)place / axis.stride >= axis.parts || (int)place % axis.stride >= axis.size;
}

static void ceqe_keeps_its_padding_at_zero(G_GNUC_UNUSED void **state)
{
    g_autoptr(tiny_network) tiny =
        open_network((network_choices){.ceqe = &TINY_DESIGN, .dropout = 0.2});
    const qed_ceqe_layout layout = qed_ceqe_lay_out(&TINY_DESIGN, tiny->windowing.tables);
    take_steps(tiny);
    size_t padding = 0;
    for (int index = 0; index < QED_CEQE_TENSORS; index++) {
        const qed_ceqe_tensor *tensor = &layout.tensors[index];
        const qed_parameter *parameter = tiny->parameters->all->pdata[index];
        assert_string_equal(parameter->name, tensor->name);
        g_autofree float *values = fetch(tiny, parameter, parameter->adam.values);
        for (size_t i = 0; i < qed_padded_count(tensor); i++) {
            const bool padded = is_padding(tensor->rows, i / tensor->columns.padded) ||
                                is_padding(tensor->columns, i % tensor->columns.padded);
            padding += padded;
            if (padded && values[i] != 0)
                fail_msg("%s has %g at %zu", tensor->name, values[i], i);
        }
    }
    assert_true(padding > 0);
}

static void dropout_changes_with_step_and_seed(G_GNUC_UNUSED void **state)
{
    const network_choices kinds[] = {{.tuning = QED_TUNE_ADAPTER, .dropout = 0.2},
                                     {.ceqe = &TINY_DESIGN, .dropout = 0.2}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autoptr(tiny_network) tiny = open_network(kinds[i]);
        const double first = learn(tiny, 0);
        assert_true(learn(tiny, 1) != first);
        assert_true(learn(tiny, 0) == first);
        tiny->recipe.seed++;
        assert_true(learn(tiny, 0) != first);
    }
}

static bool keep_result(void *results, const qed_result *result, G_GNUC_UNUSED GError **error)
{
    qed_result kept = {.hter = result->hter};
    for (int kind = 0; kind < QED_TAG_KINDS; kind++)
        kept.verdicts[kind] = g_array_copy(result->verdicts[kind]);
    g_array_append_val((GArray *)results, kept);
    return true;
}

static GArray *score_examples(const tiny_network *tiny, qed_model *model)
{
    GArray *results = g_array_new(false, false, sizeof(qed_result));
    g_array_set_clear_func(results, (GDestroyNotify)qed_result_clear);
    const qed_scorer_options options = {.compute = {device, QED_GEMM_AUTO, true, QED_F32},
                                        .pretokenized = true,
                                        .deliver = keep_result,
                                        .context = results};
    g_autoptr(qed_scorer) scorer = qed_scorer_new(&model, 1, &options, NULL);
    assert_non_null(scorer);
    for (unsigned i = 0; i < tiny->examples->len; i++) {
        qed_segment segment = qed_segment_of(&g_array_index(tiny->examples, qed_example, i));
        assert_true(qed_scorer_add(scorer, &segment, NULL));
    }
    assert_true(qed_scorer_flush(scorer, NULL));
    assert_int_equal(results->len, tiny->examples->len);
    return results;
}

typedef struct {
    const GArray *results;
    double largest;
} comparison;

static void note_difference(comparison *c, double scored, double predicted)
{
    assert_true(isfinite(scored - predicted));
    c->largest = fmax(c->largest, fabs(scored - predicted));
}

static void compare_outputs(void *context, const qed_item *item, float *tag_logits, float *hter)
{
    comparison *c = context;
    const qed_result *scored = &g_array_index(c->results, qed_result, item->index);
    note_difference(c, scored->hter, CLAMP(*hter, 0, 1));
    for (unsigned r = 0; r < item->window->readouts->len; r++) {
        const qed_readout *at = &g_array_index(item->window->readouts, qed_readout, r);
        note_difference(c, g_array_index(scored->verdicts[at->kind], qed_verdict, at->index).p_bad,
                        qed_probability(qed_readout_logit(at, tag_logits)));
    }
}

// The largest difference between what the network predicts and what its starting model scores,
// once that model has been given `tensors`.
static double distance_from(const tiny_network *tiny, qed_tensors *tensors)
{
    qed_member *member = qed_first_member(tiny->model);
    qed_tensors *own = member->tensors;
    member->tensors = tensors;
    g_autoptr(GArray) results = score_examples(tiny, tiny->model);
    member->tensors = own;
    comparison c = {results, 0};
    assert_true(qed_network_predict(tiny->network, tiny->items, compare_outputs, &c, NULL));
    return c.largest;
}

static void check_export(network_choices choices, double at_start, double exported)
{
    choices.dropout = 0.2;
    g_autoptr(tiny_network) tiny = open_network(choices);
    qed_tensors *first = qed_first_member(tiny->model)->tensors;
    assert_near(distance_from(tiny, first), 0, at_start);
    take_steps(tiny);
    g_autoptr(qed_tensors) trained = qed_network_export(tiny->network, NULL);
    assert_near(distance_from(tiny, trained), 0, exported);
    assert_true(distance_from(tiny, first) > 5 * exported);
}

// Adapters, the hidden head and a frozen encoder's states are rounded to f16. So are all of CEQE's
// weights, and its embeddings to a byte.
static void training_starts_from_the_model_and_exports_its_own(G_GNUC_UNUSED void **state)
{
    for (qed_tuning tuning = QED_TUNE_NOTHING; tuning <= QED_TUNE_ALL; tuning++)
        check_export((network_choices){.tuning = tuning}, 1e-3, 1e-3);
    check_export((network_choices){.ceqe = &TINY_DESIGN}, 1e-5, 5e-3);
    check_export(
        (network_choices){.ceqe = &(qed_ceqe_design){.embedding = 16, .units = TINY_UNITS}}, 1e-5,
        5e-3);
}

static int start(void **state)
{
    const int failed = enter_scratch(state);
    write_tiny_encoder("encoder");
    device = open_device(qed_home());
    return failed;
}

static int stop(void **state)
{
    qed_device_free(device);
    return leave_scratch(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(heads_alone_match_finite_differences),
        cmocka_unit_test(an_adapter_matches_finite_differences),
        cmocka_unit_test(weights_biases_and_norms_match_finite_differences),
        cmocka_unit_test(ceqe_matches_finite_differences_whole_and_without_each_part),
        cmocka_unit_test(bf16_is_close_to_f32),
        cmocka_unit_test(int8_is_close_to_f32),
        cmocka_unit_test(clblast_agrees_with_our_kernels),
        cmocka_unit_test(recomputing_changes_no_bit),
        cmocka_unit_test(splitting_a_step_changes_only_rounding),
        cmocka_unit_test(ceqe_keeps_its_padding_at_zero),
        cmocka_unit_test(dropout_changes_with_step_and_seed),
        cmocka_unit_test(training_starts_from_the_model_and_exports_its_own),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
