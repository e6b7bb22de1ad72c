#include "host/models/batch.h"

qed_batch *qed_batch_new(qed_device *device, int capacity, int width, qed_pooling pooling)
{
    const size_t inputs = (size_t)capacity * width, windows = qed_most_windows(capacity);
    qed_batch *batch = g_new(qed_batch, 1);
    *batch = (qed_batch){
        .device = device,
        .capacity = capacity,
        .width = width,
        .pooling = pooling,
        .starts = g_array_new(false, false, sizeof(int32_t)),
        .blocks = g_array_new(false, false, sizeof(qed_query_block)),
        .pooled = g_array_new(false, false, sizeof(int32_t[2])),
        .inputs = g_new0(float, inputs),
        .tag_logits = g_new(float, (size_t)capacity *QED_TAG_KINDS),
        .hter = g_new(float, windows),
        .hidden = qed_buffer_new(device, sizeof(float) * inputs),
        .pooled_rows = qed_buffer_new(device, sizeof(int32_t[2]) * windows),
        .sequences.blocks = qed_buffer_new(device, sizeof(qed_query_block) * capacity),
    };
    return batch;
}

void qed_batch_free(qed_batch *batch)
{
    if (!batch)
        return;
    qed_device_wait(batch->device, NULL); // it may still be copying
    g_array_unref(batch->starts);
    g_array_unref(batch->blocks);
    g_array_unref(batch->pooled);
    g_free(batch->inputs);
    g_free(batch->tag_logits);
    g_free(batch->hter);
    qed_buffer_free(batch->hidden);
    qed_buffer_free(batch->pooled_rows);
    qed_buffer_free(batch->sequences.blocks);
    g_free(batch);
}

void qed_batch_reset(qed_batch *batch)
{
    batch->rows = batch->count = 0;
    g_array_set_size(batch->starts, 0);
    g_array_set_size(batch->blocks, 0);
    g_array_set_size(batch->pooled, 0);
}

bool qed_batch_has_room(const qed_batch *batch, const qed_window *window)
{
    return batch->rows + (int)window->ids->len <= batch->capacity &&
           batch->count < qed_most_windows(batch->capacity);
}

float *qed_batch_reserve(qed_batch *batch, const qed_window *window)
{
    const int32_t begin = batch->rows, end = begin + (int32_t)window->ids->len;
    const int32_t pooled[2] = {begin, batch->pooling == QED_POOL_FIRST ? begin + 1 : end};
    g_array_append_val(batch->starts, begin);
    g_array_append_val(batch->pooled, pooled);
    qed_add_query_blocks(batch->blocks, begin, end);
    batch->rows = end;
    batch->count++;
    return batch->inputs + (size_t)begin * batch->width;
}

bool qed_batch_embed(qed_batch *batch, int index, const qed_pretrained *pretrained,
                     const qed_window *window, GError **error)
{
    const size_t first = g_array_index(batch->starts, int32_t, index);
    return qed_pretrained_embed(pretrained, &g_array_index(window->ids, int32_t, 0),
                                (int)window->ids->len, batch->inputs + first * batch->width, error);
}

bool qed_batch_add(qed_batch *batch, const qed_pretrained *pretrained, const qed_window *window,
                   GError **error)
{
    qed_batch_reserve(batch, window);
    return qed_batch_embed(batch, batch->count - 1, pretrained, window, error);
}

void qed_batch_upload(qed_batch *batch)
{
    qed_device *device = batch->device;
    batch->sequences.rows = batch->rows;
    batch->sequences.block_count = (int)batch->blocks->len;
    qed_buffer_write(device, batch->hidden, batch->inputs,
                     sizeof(float) * batch->rows * batch->width);
    qed_buffer_write(device, batch->pooled_rows, batch->pooled->data,
                     sizeof(int32_t[2]) * batch->count);
    qed_buffer_write(device, batch->sequences.blocks, batch->blocks->data,
                     sizeof(qed_query_block) * batch->blocks->len);
}

size_t qed_batch_logits_at(const qed_batch *batch, int index)
{
    return (size_t)g_array_index(batch->starts, int32_t, index) * QED_TAG_KINDS;
}
