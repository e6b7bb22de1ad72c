// Writes a labelled set as a CEQE model reads it, as one safetensors file for
// peers/ceqe_batches.py. On request it adds the loss and its gradients, in f32 and without dropout.
#include "host/base/home.h"
#include "host/models/ceqe_weights.h"
#include "host/models/ceqe_windows.h"
#include "host/models/store.h"
#include "host/training/network.h"
#include "host/training/sets.h"
#include "tests/support/open_device.h"

#include <math.h>

static void put_number(qed_tensors *out, const char *name, double value)
{
    qed_tensors_put(out, name, (qed_shape){1, 1}, &(float){(float)value}, QED_STORE_F32);
}

static void put_part(qed_tensors *out, const qed_item *item, const char *part, const void *bytes,
                     size_t size)
{
    g_autofree char *name = g_strdup_printf("%zu/%s", item->index, part);
    qed_tensors_put_bytes(out, name, (qed_shape){1, size}, bytes);
}

static void put_item(qed_tensors *out, const qed_item *item)
{
    const qed_ceqe_input input = qed_ceqe_input_of(item->window);
    const size_t count = (size_t)input.rows * QED_TAG_KINDS;
    g_autofree float *targets = g_new(float, count);
    for (size_t i = 0; i < count; i++)
        targets[i] = NAN;
    for (unsigned i = 0; i < item->window->readouts->len; i++) {
        const qed_readout *at = &g_array_index(item->window->readouts, qed_readout, i);
        targets[at->first * QED_TAG_KINDS + at->kind] = item->targets[i];
    }
    put_part(out, item, "words", input.words, sizeof *input.words * input.rows);
    put_part(out, item, "links", input.links, sizeof *input.links * input.link_count);
    put_part(out, item, "targets", targets, sizeof *targets * count);
    put_part(out, item, "hter", &item->hter, sizeof item->hter);
}

static bool put_gradients(qed_tensors *out, const qed_parameters *parameters,
                          const qed_ceqe_layout *layout, GError **error)
{
    for (unsigned i = 0; i < parameters->all->len; i++) {
        const qed_parameter *each = parameters->all->pdata[i];
        g_autofree char *name = g_strconcat("gradient/", each->name, NULL);
        g_autofree float *values =
            qed_fetch(parameters->device, each->adam.gradient, each->adam.count, error);
        if (!values)
            return false;
        qed_shape shape = each->shape;
        for (int t = 0; t < QED_CEQE_TENSORS; t++)
            if (g_str_equal(layout->tensors[t].name, each->name))
                shape = qed_ceqe_unpad(&layout->tensors[t], values);
        qed_tensors_put(out, name, shape, values, QED_STORE_F32);
    }
    return true;
}

static bool learn(qed_tensors *out, const qed_member *member, qed_network_setup setup,
                  const GPtrArray *items, GError **error)
{
    g_autoptr(qed_device) device = open_device(qed_home());
    qed_recipe recipe = qed_paper_ceqe_recipe();
    recipe.design = member->design;
    recipe.dropout = 0;
    setup.recipe = &recipe;
    setup.encoding = (qed_encoding){.weights.own = member->tensors, .device = device};
    g_autoptr(qed_network) network = qed_network_new(&setup, error);
    const qed_objective objective = qed_objective_for(&recipe, member->supplies, items);
    double loss = 0;
    if (!network || !qed_network_learn(network, items, &objective, 0, &loss, error))
        return false;
    put_number(out, "loss/value", loss);
    put_number(out, "loss/bad_weight", recipe.bad_weight);
    put_number(out, "loss/hter_weight", recipe.hter_weight);
    const qed_ceqe_layout layout = qed_ceqe_lay_out(&member->design, setup.tables);
    return put_gradients(out, qed_network_parameters(network), &layout, error);
}

static bool print(const qed_member *member, char *prefix, bool gradients, GError **error)
{
    g_autoptr(qed_tables) tables = qed_tables_read(member->tensors, error);
    const qed_windowing windowing = qed_ceqe_windowing(tables, NULL);
    g_autoptr(qed_corpus) corpus =
        tables ? qed_corpus_new(&windowing, g_get_tmp_dir(), error) : NULL;
    g_autoptr(GHashTable) none = g_hash_table_new(g_str_hash, g_str_equal);
    const qed_set_reading reading = {.scratch_folder = g_get_tmp_dir(), .dev_sources = none};
    if (!corpus || !qed_read_training_sets(&reading, (char *[]){prefix, NULL}, corpus, error))
        return false;
    g_autoptr(qed_tensors) out = qed_tensors_new();
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func((GDestroyNotify)qed_item_free);
    for (size_t i = 0; i < qed_corpus_count(corpus); i++) {
        qed_item *item = qed_corpus_get(corpus, i, error);
        if (!item)
            return false;
        g_ptr_array_add(items, item);
        put_item(out, item);
    }
    const qed_network_setup setup = {.precision = QED_F32, .train = corpus, .tables = tables};
    return (!gradients || learn(out, member, setup, items, error)) &&
           qed_tensors_write(out, stdout, error);
}

int main(int argc, char **argv)
{
    if (argc != 3 && !(argc == 4 && g_str_equal(argv[3], "gradients"))) {
        g_printerr("usage: print_ceqe MODEL PREFIX [gradients]\n");
        return 1;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(qed_model) model = qed_model_open(argv[1], &error);
    if (model && print(qed_first_member(model), argv[2], argc == 4, &error))
        return 0;
    g_printerr("%s\n", error->message);
    return 1;
}
