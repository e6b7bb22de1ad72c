#include "tests/support/tiny_model.h"

#include "host/hub/encoder_files.h"
#include "tests/support/support.h"
#include "tests/support/tiny_tokenizer.h"

enum { VOCABULARY = TINY_TOKENIZER_PIECES + 2 };

void put_random(qed_tensors *tensors, GRand *random, const char *name, qed_shape shape,
                float centre, float spread)
{
    const size_t count = shape.rows * shape.columns;
    g_autofree float *values = g_new(float, count);
    for (size_t i = 0; i < count; i++)
        values[i] = centre + spread * (float)g_rand_double_range(random, -1, 1);
    qed_tensors_put(tensors, name, shape, values, QED_STORE_F32);
}

void write_tensors(const qed_tensors *tensors, const char *path)
{
    FILE *stream = fopen(path, "we");
    assert_non_null(stream);
    assert_true(qed_tensors_write(tensors, stream, NULL));
    assert_int_equal(fclose(stream), 0);
}

// Adds PREFIX MODULE.weight and .bias: a norm's if there are no `inputs`, else a linear layer's,
// which keeps the size of its input.
static void put_module(qed_tensors *tensors, GRand *random, const char *prefix, const char *module,
                       size_t outputs, size_t inputs)
{
    g_autofree char *weight = g_strconcat(prefix, module, ".weight", NULL);
    g_autofree char *bias = g_strconcat(prefix, module, ".bias", NULL);
    if (inputs == 0)
        put_random(tensors, random, weight, (qed_shape){1, outputs}, 1, 0.3F);
    else
        put_random(tensors, random, weight, (qed_shape){outputs, inputs}, 0,
                   sqrtf(3.0F / (float)inputs));
    put_random(tensors, random, bias, (qed_shape){1, outputs}, 0, 0.1F);
}

static void put_embeddings(qed_tensors *tensors, GRand *random)
{
    put_random(tensors, random, "roberta.embeddings.word_embeddings.weight",
               (qed_shape){VOCABULARY, TINY_WIDTH}, 0, 1);
    put_random(tensors, random, "roberta.embeddings.position_embeddings.weight",
               (qed_shape){TINY_POSITIONS, TINY_WIDTH}, 0, 0.5F);
    put_random(tensors, random, "roberta.embeddings.token_type_embeddings.weight",
               (qed_shape){1, TINY_WIDTH}, 0, 0.1F);
    put_module(tensors, random, "roberta.embeddings.", "LayerNorm", TINY_WIDTH, 0);
}

static void put_layer(qed_tensors *tensors, GRand *random, int layer)
{
    static const struct {
        const char *name;
        size_t outputs, inputs;
    } modules[] = {
        {"attention.self.query", TINY_WIDTH, TINY_WIDTH},
        {"attention.self.key", TINY_WIDTH, TINY_WIDTH},
        {"attention.self.value", TINY_WIDTH, TINY_WIDTH},
        {"attention.output.dense", TINY_WIDTH, TINY_WIDTH},
        {"attention.output.LayerNorm", TINY_WIDTH, 0},
        {"intermediate.dense", TINY_INNER, TINY_WIDTH},
        {"output.dense", TINY_WIDTH, TINY_INNER},
        {"output.LayerNorm", TINY_WIDTH, 0},
    };
    g_autofree char *prefix = g_strdup_printf("roberta.encoder.layer.%d.", layer);
    for (size_t i = 0; i < G_N_ELEMENTS(modules); i++)
        put_module(tensors, random, prefix, modules[i].name, modules[i].outputs, modules[i].inputs);
}

static void write_config(const char *path)
{
    g_autofree char *config = g_strdup_printf(
        "{\"model_type\": \"xlm-roberta\", \"num_hidden_layers\": %d, \"hidden_size\": %d,\n"
        " \"num_attention_heads\": %d, \"intermediate_size\": %d, \"vocab_size\": %d,\n"
        " \"max_position_embeddings\": %d, \"type_vocab_size\": 1, \"pad_token_id\": 1,\n"
        " \"layer_norm_eps\": 1e-05, \"hidden_act\": \"gelu\"}\n",
        TINY_LAYERS, TINY_WIDTH, TINY_HEADS, TINY_INNER, VOCABULARY, TINY_POSITIONS);
    write_text(path, config);
}

static void put_lm_head(qed_tensors *tensors, GRand *random)
{
    put_module(tensors, random, "lm_head.", "dense", TINY_WIDTH, TINY_WIDTH);
    put_module(tensors, random, "lm_head.", "layer_norm", TINY_WIDTH, 0);
    put_random(tensors, random, "lm_head.bias", (qed_shape){1, VOCABULARY}, 0, 1);
}

static void write_encoder(const char *folder, bool with_lm_head)
{
    g_autofree char *config = g_build_filename(folder, QED_HUB_CONFIG, NULL);
    g_autofree char *vocabulary = g_build_filename(folder, QED_HUB_VOCABULARY, NULL);
    g_autofree char *weights = g_build_filename(folder, QED_HUB_WEIGHTS, NULL);
    assert_int_equal(g_mkdir_with_parents(folder, 0777), 0);
    write_config(config);
    write_tiny_tokenizer(vocabulary);

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(qed_tensors) tensors = qed_tensors_new();
    put_embeddings(tensors, random);
    for (int layer = 0; layer < TINY_LAYERS; layer++)
        put_layer(tensors, random, layer);
    if (with_lm_head)
        put_lm_head(tensors, random);
    write_tensors(tensors, weights);
}

void write_tiny_encoder(const char *folder)
{
    write_encoder(folder, false);
}

void write_tiny_language_model(const char *folder)
{
    write_encoder(folder, true);
}

// The HTER head is faint and starts from a half, so that no score is cut off at 0 or 1.
static void put_heads(qed_tensors *tensors, GRand *random, int width)
{
    put_module(tensors, random, "head.", "tags", QED_TAG_KINDS, width);
    put_module(tensors, random, "head.", "hidden", width, width);
    put_random(tensors, random, "head.hter.weight", (qed_shape){1, width}, 0, 0.03F);
    put_random(tensors, random, "head.hter.bias", (qed_shape){1, 1}, 0.5F, 0);
}

static qed_model *model_of_one_member(void)
{
    qed_model *model = qed_model_new("tiny");
    g_ptr_array_add(model->pairs, g_strdup("en-de"));
    qed_member *member = qed_model_add_member(model);
    for (int output = 0; output < QED_OUTPUTS; output++)
        member->supplies[output] = true;
    for (int kind = 0; kind < QED_TAG_KINDS; kind++)
        member->thresholds[kind] = 0.5F;
    member->tensors = qed_tensors_new();
    return model;
}

// Every input of the encoder's linear layers has about mean 0 and deviation 1.
static void put_moments(qed_tensors *tensors, GRand *random, const qed_config *config, int layer)
{
    for (qed_linear_role role = QED_QKV; role < QED_LINEARS; role++) {
        const size_t inputs = qed_config_inputs(config, role);
        g_autofree float *moments = g_new(float, 2 * inputs);
        for (size_t i = 0; i < 2 * inputs; i++)
            moments[i] = (float)((i >= inputs) + g_rand_double_range(random, -0.2, 0.2));
        qed_tensors_put(tensors, qed_linear_tensor(layer, role, "moments").text,
                        (qed_shape){2, inputs}, moments, QED_STORE_F32);
    }
}

qed_model *make_tiny_model(const char *encoder_folder, unsigned seed)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(qed_pretrained) encoder =
        qed_pretrained_open(&(qed_encoder_pin){.name = (char *)encoder_folder}, &error);
    assert_no_error(error);
    qed_model *model = model_of_one_member();
    qed_member *member = qed_first_member(model);
    qed_encoder_pin_copy(&member->encoder, &encoder->pin);
    member->template = g_strdup(QED_DEFAULT_TEMPLATE);

    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (int layer = 0; layer <= TINY_LAYERS; layer++)
        g_array_append_vals(member->layer_mix,
                            &(float){(float)g_rand_double_range(random, 0.15, 0.35)}, 1);
    put_heads(member->tensors, random, TINY_WIDTH);
    for (int layer = 0; layer < TINY_LAYERS; layer++)
        put_moments(member->tensors, random, &encoder->config, layer);
    return model;
}

qed_model *make_tiny_ceqe(const qed_ceqe_design *design, const qed_tables *tables)
{
    qed_model *model = model_of_one_member();
    qed_member *member = qed_first_member(model);
    member->architecture = QED_CEQE;
    member->design = *design;
    qed_tables_put(tables, member->tensors);
    const qed_ceqe_layout layout = qed_ceqe_lay_out(design, tables);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    put_heads(member->tensors, random, layout.states.width);
    for (int i = 0; i < QED_CEQE_TENSORS; i++) {
        const size_t count = qed_padded_count(&layout.tensors[i]);
        if (count == 0)
            continue;
        g_autofree float *values = qed_ceqe_draw(&layout, i, random);
        for (size_t at = 0; at < count; at++) // so that no bias is zero, and no gain one
            values[at] += (float)g_rand_double_range(random, -0.1, 0.1);
        qed_ceqe_put(&layout, i, values, member->tensors);
    }
    return model;
}

void write_tiny_model(const char *folder, const char *encoder_folder, unsigned seed)
{
    g_autoptr(qed_model) model = make_tiny_model(encoder_folder, seed);
    g_autoptr(GError) error = NULL;
    qed_model_save(model, folder, &error);
    assert_no_error(error);
}
