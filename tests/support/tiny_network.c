#include "tests/support/tiny_network.h"

#include "host/models/ceqe_windows.h"
#include "host/training/sets.h"
#include "tests/support/sentences.h"
#include "tests/support/studies.h"
#include "tests/support/support.h"
#include "tests/support/tiny_model.h"

enum { RANK = 32, KEY_BLOCK = 96 };

static const char *const pairs[][2] = {
    {"The bank is closed .", "Das Ufer ist geschlossen ."},
    {"They have not found the key , so they are waiting outside near the old house , although it "
     "has been raining since the early morning .",
     "Sie haben den Schlüssel nicht gefunden , also warten sie draußen nahe dem alten Haus , "
     "obwohl es seit dem frühen Morgen regnet ."},
    {"the", "die"},
    {"Two boats", "Zwei Boote liegen im Hafen"},
};

static GByteArray *random_tags(GRand *random, unsigned count)
{
    GByteArray *tags = g_byte_array_set_size(g_byte_array_new(), count);
    for (unsigned i = 0; i < count; i++)
        tags->data[i] = g_rand_boolean(random);
    return tags;
}

// The last pair lacks some of the labels.
static qed_example make_example(GRand *random, size_t index)
{
    g_autoptr(qed_sentence) src = sentence_of(pairs[index][0]);
    g_autoptr(qed_sentence) mt = sentence_of(pairs[index][1]);
    qed_example example = {.line = index + 1, .src = text_of(src), .mt = text_of(mt), .hter = NAN};
    example.tags[QED_MT_WORDS] = random_tags(random, mt->count);
    example.tags[QED_GAPS] = random_tags(random, mt->count + 1);
    if (index + 1 < G_N_ELEMENTS(pairs)) {
        example.tags[QED_SRC_WORDS] = random_tags(random, src->count);
        example.hter = (float)g_rand_double(random);
    }
    return example;
}

static void make_corpus(tiny_network *tiny, GRand *random)
{
    tiny->corpus = qed_corpus_new(&tiny->windowing, g_get_tmp_dir(), NULL);
    assert_non_null(tiny->corpus);
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        const qed_example example = make_example(random, i);
        g_array_append_val(tiny->examples, example);
        assert_true(qed_corpus_add(tiny->corpus, "tiny", &example, (qed_lesson){0}, NULL));
        g_ptr_array_add(tiny->items, qed_corpus_get(tiny->corpus, i, NULL));
    }
    const qed_item *longest = tiny->items->pdata[1];
    assert_true(tiny->study || longest->window->ids->len > KEY_BLOCK);
}

static void put_adapter(qed_tensors *tensors, const qed_config *config, GRand *random)
{
    for (int layer = 0; layer < config->layers; layer++)
        for (qed_linear_role role = QED_QKV; role < QED_LINEARS; role++) {
            put_random(tensors, random, qed_linear_tensor(layer, role, "lora_a").text,
                       (qed_shape){RANK, qed_config_inputs(config, role)}, 0, 0.15F);
            put_random(tensors, random, qed_linear_tensor(layer, role, "lora_b").text,
                       (qed_shape){RANK, qed_config_outputs(config, role)}, 0, 0.1F);
        }
}

static void make_network(tiny_network *tiny, qed_device *device, network_choices choices)
{
    const qed_member *member = qed_first_member(tiny->model);
    const qed_network_setup setup = {
        .encoding = {.weights = {tiny->pretrained, member->tensors, NULL},
                     .layer_mix = &g_array_index(member->layer_mix, float, 0),
                     .device = device,
                     .gemm = choices.gemm},
        .precision = choices.precision,
        .recipe = &tiny->recipe,
        .train = tiny->corpus,
        .dev = tiny->corpus,
        .scratch_folder = g_get_tmp_dir(),
        .recompute = choices.recompute,
        .tables = tiny->windowing.tables,
    };
    g_autoptr(GError) error = NULL;
    tiny->network = qed_network_new(&setup, &error);
    assert_no_error(error);
    tiny->parameters = qed_network_parameters(tiny->network);
}

static void start_bering(tiny_network *tiny, const char *encoder_folder, qed_tuning tuning,
                         GRand *random)
{
    tiny->model = make_tiny_model(encoder_folder, 1);
    tiny->recipe = qed_default_recipe(tuning);
    qed_member *member = qed_first_member(tiny->model);
    tiny->pretrained = qed_member_open_encoder(member, NULL);
    assert_non_null(tiny->pretrained);
    tiny->windowing = qed_member_windowing(member, tiny->pretrained);
    put_adapter(member->tensors, &tiny->pretrained->config, random);
}

// Training reads the stored tables, as scoring does, so that the two can be compared.
static void start_ceqe(tiny_network *tiny, const qed_ceqe_design *design)
{
    tiny->study = qed_study_new();
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        study_pair(tiny->study, pairs[i][0], pairs[i][1], false);
    const qed_tables *tables = conclude(tiny->study);
    tiny->model = make_tiny_ceqe(design, tables);
    tiny->recipe = qed_default_ceqe_recipe();
    tiny->recipe.design = *design;
    tiny->windowing = qed_ceqe_windowing(tables, NULL);
}

tiny_network *tiny_network_new(qed_device *device, const char *encoder_folder,
                               network_choices choices)
{
    tiny_network *tiny = g_new(tiny_network, 1);
    *tiny = (tiny_network){
        .examples = qed_examples_new(),
        .items = g_ptr_array_new_with_free_func((GDestroyNotify)qed_item_free),
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    if (choices.ceqe)
        start_ceqe(tiny, choices.ceqe);
    else
        start_bering(tiny, encoder_folder, choices.tuning, random);
    qed_first_member(tiny->model)->pooling = tiny->recipe.pooling = choices.pooling;
    tiny->recipe.dropout = choices.dropout;
    tiny->recipe.bad_weight = 3;
    make_corpus(tiny, random);
    make_network(tiny, device, choices);
    return tiny;
}

void tiny_network_free(tiny_network *tiny)
{
    qed_network_free(tiny->network);
    g_ptr_array_unref(tiny->items);
    qed_corpus_free(tiny->corpus);
    g_array_unref(tiny->examples);
    qed_study_free(tiny->study);
    qed_pretrained_free(tiny->pretrained);
    qed_model_free(tiny->model);
    g_free(tiny);
}

static void clear_gradients(const qed_parameters *parameters)
{
    for (unsigned i = 0; i < parameters->all->len; i++) {
        const qed_parameter *each = parameters->all->pdata[i];
        qed_buffer_zero(parameters->device, each->adam.gradient, sizeof(float) * each->adam.count);
    }
}

double learn_in_parts(const tiny_network *tiny, const GPtrArray *items, unsigned at_once, long step)
{
    const qed_objective objective =
        qed_objective_for(&tiny->recipe, (bool[QED_OUTPUTS]){true, true, true, true}, items);
    clear_gradients(tiny->parameters);
    double total = 0;
    for (unsigned first = 0; first < items->len; first += at_once) {
        const GPtrArray part = {items->pdata + first, MIN(at_once, items->len - first)};
        g_autoptr(GError) error = NULL;
        double loss = 0;
        qed_network_learn(tiny->network, &part, &objective, step, &loss, &error);
        assert_no_error(error);
        total += loss;
    }
    return total;
}

double learn(const tiny_network *tiny, long step)
{
    return learn_in_parts(tiny, tiny->items, tiny->items->len, step);
}

void take_step(const tiny_network *tiny, float scale, long step)
{
    qed_parameters_step(tiny->parameters, scale, 1, step);
    qed_network_refresh(tiny->network);
}

float *fetch(const tiny_network *tiny, const qed_parameter *parameter, qed_buffer *buffer)
{
    g_autoptr(GError) error = NULL;
    float *values = qed_fetch(tiny->parameters->device, buffer, parameter->adam.count, &error);
    assert_no_error(error);
    return values;
}
