// Trains the tiny network for a few steps without dropout, and writes all that check_gradients.py
// needs to do the same as one safetensors file.
#include "host/base/home.h"
#include "tests/support/open_device.h"
#include "tests/support/support.h"
#include "tests/support/tiny_model.h"
#include "tests/support/tiny_network.h"

#include <string.h>

enum { STEPS = 4, READOUT_FIELDS = 4 };
static const float CLIP = 0.5F; // below the norm of every step

static void put(qed_tensors *out, const char *group, const char *name, qed_shape shape,
                const float *values)
{
    g_autofree char *key = g_strconcat(group, "/", name, NULL);
    qed_tensors_put(out, key, shape, values, QED_STORE_F32);
}

static void put_number(qed_tensors *out, const char *group, const char *name, double value)
{
    put(out, group, name, (qed_shape){1, 1}, &(float){(float)value});
}

static void put_item(qed_tensors *out, const qed_item *item)
{
    const GArray *ids = item->window->ids, *readouts = item->window->readouts;
    g_autofree char *name = g_strdup_printf("%zu", item->index);
    g_autofree float *tokens = g_new(float, ids->len);
    for (unsigned i = 0; i < ids->len; i++)
        tokens[i] = (float)g_array_index(ids, int32_t, i);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(float));
    for (unsigned i = 0; i < readouts->len; i++) {
        const qed_readout *at = &g_array_index(readouts, qed_readout, i);
        const float row[READOUT_FIELDS] = {(float)at->kind, (float)at->first, (float)at->count,
                                           item->targets[i]};
        g_array_append_vals(rows, row, READOUT_FIELDS);
    }
    put(out, "ids", name, (qed_shape){1, ids->len}, tokens);
    put(out, "readouts", name, (qed_shape){readouts->len, READOUT_FIELDS},
        &g_array_index(rows, float, 0));
    put_number(out, "hter", name, item->hter);
}

static void put_setup(qed_tensors *out, const tiny_network *tiny)
{
    const GArray *mix = qed_first_member(tiny->model)->layer_mix;
    put(out, "recipe", "mix", (qed_shape){1, mix->len}, &g_array_index(mix, float, 0));
    put_number(out, "recipe", "bad_weight", tiny->recipe.bad_weight);
    put_number(out, "recipe", "hter_weight", tiny->recipe.hter_weight);
    put_number(out, "recipe", "clip", CLIP);
    for (unsigned i = 0; i < tiny->items->len; i++)
        put_item(out, tiny->items->pdata[i]);
    for (unsigned i = 0; i < tiny->parameters->all->len; i++) {
        const qed_parameter *each = tiny->parameters->all->pdata[i];
        put_number(out, "rate", each->name, each->rate);
    }
}

static void put_parameters(qed_tensors *out, const char *group, const tiny_network *tiny,
                           bool gradients)
{
    for (unsigned i = 0; i < tiny->parameters->all->len; i++) {
        const qed_parameter *each = tiny->parameters->all->pdata[i];
        g_autofree float *values =
            fetch(tiny, each, gradients ? each->adam.gradient : each->adam.values);
        put(out, group, each->name, each->shape, values);
    }
}

static void put_steps(qed_tensors *out, const tiny_network *tiny)
{
    float losses[STEPS];
    put_parameters(out, "start", tiny, false);
    for (int step = 0; step < STEPS; step++) {
        losses[step] = (float)learn(tiny, step);
        if (step == 0)
            put_parameters(out, "gradient", tiny, true);
        double norm = 0;
        assert_true(qed_gradient_norm(tiny->parameters, &norm, NULL));
        take_step(tiny, (float)(CLIP / norm), step + 1);
    }
    put_parameters(out, "end", tiny, false);
    put(out, "steps", "loss", (qed_shape){1, STEPS}, losses);
}

int main(int argc, char **argv)
{
    g_setenv("CMOCKA_TEST_ABORT", "1", true); // or a failed assertion would say nothing
    if (argc != 3) {
        g_printerr("usage: print_training NEW_ENCODER_FOLDER full|adapter\n");
        return 1;
    }
    write_tiny_encoder(argv[1]);
    const qed_tuning tuning = strcmp(argv[2], "full") == 0 ? QED_TUNE_ALL : QED_TUNE_ADAPTER;
    g_autoptr(qed_device) device = open_device(qed_home());
    g_autoptr(tiny_network) tiny =
        tiny_network_new(device, argv[1], (network_choices){.tuning = tuning});
    g_autoptr(qed_tensors) out = qed_tensors_new();
    put_setup(out, tiny);
    put_steps(out, tiny);
    return !qed_tensors_write(out, stdout, NULL);
}
