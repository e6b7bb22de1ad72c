#include "tests/support/states.h"

#include "tests/support/open_device.h"
#include "tests/support/support.h"

static qed_window *parse_window(const char *line)
{
    qed_window *window = qed_window_new();
    g_auto(GStrv) ids = g_strsplit(line, " ", -1);
    for (char **id = ids; *id; id++)
        g_array_append_vals(window->ids, &(int32_t){(int32_t)g_ascii_strtoll(*id, NULL, 10)}, 1);
    return window;
}

qed_batch *upload_lines(qed_device *device, const qed_pretrained *pretrained, const char *lines)
{
    g_auto(GStrv) each = g_strsplit(lines, "\n", -1);
    g_autoptr(GPtrArray) windows = g_ptr_array_new_with_free_func((GDestroyNotify)qed_window_free);
    int capacity = 0;
    for (char **line = each; *line && **line; line++) {
        qed_window *window = parse_window(*line);
        g_ptr_array_add(windows, window);
        capacity += MAX((int)window->ids->len, 4);
    }
    qed_batch *batch = qed_batch_new(device, capacity, pretrained->config.width, QED_POOL_MEAN);
    for (unsigned i = 0; i < windows->len; i++)
        assert_true(qed_batch_add(batch, pretrained, windows->pdata[i], NULL));
    qed_batch_upload(batch);
    return batch;
}

typedef struct {
    const qed_batch *batch;
    GArray *states;
} collector;

static void keep(const collector *to, qed_buffer *state)
{
    const unsigned count = to->batch->rows * to->batch->width, start = to->states->len;
    g_array_set_size(to->states, start + count);
    read_floats(to->batch->device, state, &g_array_index(to->states, float, start), count);
}

static void keep_layer_input(void *context, G_GNUC_UNUSED int layer, qed_linear_role role,
                             qed_buffer *input, G_GNUC_UNUSED int rows)
{
    if (role == QED_QKV)
        keep(context, input);
}

GArray *hidden_states(qed_device *device, const qed_pretrained *pretrained, const char *lines)
{
    const qed_config *config = &pretrained->config;
    g_autoptr(GError) error = NULL;
    g_autoptr(qed_backend) backend =
        qed_backend_choose(device, QED_F32, QED_GEMM_AUTO, qed_encoder_shape(config), &error);
    assert_no_error(error);
    g_autoptr(qed_batch) batch = upload_lines(device, pretrained, lines);
    g_autoptr(qed_tensors) none = qed_tensors_new();
    g_autofree float *last_alone = g_new0(float, config->layers + 1);
    last_alone[config->layers] = 1;
    g_autoptr(qed_encoder) encoder =
        qed_encoder_new(&(qed_weights){pretrained, none, NULL}, backend,
                        (qed_layer_range){0, config->layers}, last_alone, batch->rows, &error);
    assert_no_error(error);

    collector all = {batch, g_array_new(false, false, sizeof(float))};
    g_autoptr(qed_buffer) mix = qed_buffer_new(device, sizeof(float) * batch->rows * batch->width);
    qed_encoder_set_watch(encoder, keep_layer_input, &all);
    qed_encoder_run(encoder, batch, mix);
    keep(&all, mix);
    return all.states;
}
