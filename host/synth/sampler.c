#include "host/synth/sampler.h"

#include "host/models/encoder.h"
#include "host/models/store.h"
#include "host/synth/candidates.h"
#include "host/synth/lm_head.h"
#include "host/synth/spelling.h"

enum { BATCH_TOKENS = 1152 };

// A slot whose masks are in the batch.
typedef struct {
    qed_cloze *cloze;
    unsigned slot, masks;
} question;

struct qed_sampler {
    qed_pretrained *pretrained;
    qed_windowing windowing;
    qed_backend *backend;
    qed_encoder *encoder;
    qed_buffer *mix; // which the encoder needs, though only its last states count here
    qed_candidates *candidates;
    qed_lm_head *head;
    qed_batch *batch;
    GArray *questions, *mask_rows; // about the batch, in its order
};

static qed_precision choose_precision(const qed_compute *compute)
{
    if (compute->precision_chosen)
        return compute->precision;
    return qed_fastest_precision(qed_device_describe(compute->device), compute->gemm,
                                 (const bool[QED_PRECISIONS]){[QED_BF16] = true});
}

static bool load_encoder(qed_sampler *sampler, const qed_compute *compute, GError **error)
{
    const qed_config *config = &sampler->pretrained->config;
    sampler->backend = qed_backend_choose(compute->device, choose_precision(compute), compute->gemm,
                                          qed_encoder_shape(config), error);
    if (!sampler->backend)
        return false;
    g_autoptr(qed_tensors) none = qed_tensors_new();
    g_autofree float *no_mix = g_new0(float, config->layers + 1);
    sampler->encoder =
        qed_encoder_new(&(qed_weights){sampler->pretrained, none, ""}, sampler->backend,
                        (qed_layer_range){0, config->layers}, no_mix, BATCH_TOKENS, error);
    sampler->batch = qed_batch_new(compute->device, BATCH_TOKENS, config->width, QED_POOL_FIRST);
    sampler->mix = qed_buffer_new(compute->device, sizeof(float) * BATCH_TOKENS * config->width);
    return sampler->encoder != NULL;
}

qed_sampler *qed_sampler_new(const char *encoder, const qed_compute *compute, GError **error)
{
    if (choose_precision(compute) == QED_INT8) {
        qed_fail(error, QED_ERROR_USAGE,
                 "sampling runs in f32 or bf16; int8 needs the calibration of a trained model");
        return NULL;
    }
    g_autoptr(qed_sampler) sampler = g_new0(qed_sampler, 1);
    sampler->questions = g_array_new(false, false, sizeof(question));
    sampler->mask_rows = g_array_new(false, false, sizeof(int32_t));
    sampler->pretrained = qed_open_named_encoder(encoder, error);
    if (!sampler->pretrained || !qed_check_lm_head(sampler->pretrained, error))
        return NULL;
    sampler->windowing.tokenizer = sampler->pretrained->tokenizer;
    sampler->windowing.max_length = qed_config_max_length(&sampler->pretrained->config);
    const bool ready =
        qed_template_parse(QED_DEFAULT_TEMPLATE, &sampler->windowing.template, error) &&
        load_encoder(sampler, compute, error);
    return ready ? g_steal_pointer(&sampler) : NULL;
}

void qed_sampler_free(qed_sampler *sampler)
{
    if (!sampler)
        return;
    g_array_unref(sampler->questions);
    g_array_unref(sampler->mask_rows);
    qed_batch_free(sampler->batch);
    qed_lm_head_free(sampler->head);
    qed_candidates_free(sampler->candidates);
    qed_buffer_free(sampler->mix);
    qed_encoder_free(sampler->encoder);
    qed_backend_free(sampler->backend);
    qed_pretrained_free(sampler->pretrained);
    g_free(sampler);
}

static bool prepare(void *context, const GPtrArray *triplets, GError **error)
{
    qed_sampler *sampler = context;
    qed_candidates_free(sampler->candidates);
    qed_lm_head_free(sampler->head);
    sampler->candidates = qed_candidates_new(sampler->pretrained->tokenizer, triplets);
    sampler->head = qed_lm_head_new(sampler->pretrained, sampler->backend,
                                    qed_candidate_pieces(sampler->candidates), error);
    return sampler->head != NULL;
}

static bool answer(const qed_sampler *sampler, const float *logits, GError **error)
{
    const size_t stride = qed_lm_head_stride(sampler->head);
    for (guint i = 0; i < sampler->questions->len; i++) {
        const question asked = g_array_index(sampler->questions, question, i);
        const char *word = qed_draw_candidate(sampler->candidates, asked.cloze, asked.slot,
                                              (qed_logits){logits, asked.masks, stride});
        if (!word)
            return qed_fail(error, QED_ERROR_MODEL,
                            "%s gave a result that is not a number; its weights are unsound",
                            sampler->pretrained->pin.name);
        asked.cloze->slots[asked.slot].fill = g_strdup(word);
        logits += asked.masks * stride;
    }
    return true;
}

static bool run_batch(qed_sampler *sampler, GError **error)
{
    qed_batch *batch = sampler->batch;
    if (batch->count == 0)
        return true;
    qed_batch_upload(batch);
    qed_encoder_run(sampler->encoder, batch, sampler->mix);
    g_autofree float *logits =
        qed_lm_head_run(sampler->head, batch->hidden, sampler->mask_rows, error);
    const bool answered = logits && answer(sampler, logits, error);
    qed_batch_reset(batch);
    g_array_set_size(sampler->questions, 0);
    g_array_set_size(sampler->mask_rows, 0);
    return answered;
}

// Neighbours that are drawn at once do not fit each other. So the first round fills the masked
// slots at even places in their run, and the second the rest, in sight of those.
enum { ROUNDS = 2 };

// Returns, for each slot, whether `round` fills it.
static bool *slots_due(const qed_cloze *cloze, unsigned round)
{
    bool *due = g_new(bool, cloze->count);
    for (unsigned i = 0, place = 0; i < cloze->count; i++) {
        due[i] = cloze->slots[i].masked && place % ROUNDS == round;
        place = cloze->slots[i].masked ? place + 1 : 0;
    }
    return due;
}

static bool is_asked(const qed_readout *readout, const bool *due)
{
    return readout->kind == QED_MT_WORDS && due[readout->index];
}

// Leaves out a window that has no slot to fill.
static bool add_window(qed_sampler *sampler, qed_cloze *cloze, const qed_window *window,
                       const bool *due, GError **error)
{
    if (!qed_batch_has_room(sampler->batch, window) && !run_batch(sampler, error))
        return false;
    const guint before = sampler->questions->len;
    for (guint i = 0; i < window->readouts->len; i++) {
        const qed_readout *readout = &g_array_index(window->readouts, qed_readout, i);
        if (!is_asked(readout, due))
            continue;
        g_array_append_vals(sampler->questions, &(question){cloze, readout->index, readout->count},
                            1);
        for (uint32_t mask = 0; mask < readout->count; mask++) {
            const int32_t row = sampler->batch->rows + (int32_t)(readout->first + mask);
            g_array_append_val(sampler->mask_rows, row);
        }
    }
    return sampler->questions->len == before ||
           qed_batch_add(sampler->batch, sampler->pretrained, window, error);
}

static qed_pieces spell_source(const qed_tokenizer *tokenizer, const qed_sentence *src)
{
    qed_pieces pieces = qed_pieces_new(src->count);
    for (unsigned i = 0; i < src->count; i++) {
        qed_spell(tokenizer, src->words[i], pieces.ids);
        qed_pieces_end_word(&pieces);
    }
    return pieces;
}

static qed_pieces spell_slots(const qed_sampler *sampler, const qed_cloze *cloze)
{
    const qed_tokenizer *tokenizer = sampler->pretrained->tokenizer;
    const int32_t mask = (int32_t)qed_tokenizer_size(tokenizer); // it follows the last piece
    qed_pieces pieces = qed_pieces_new(cloze->count);
    for (const qed_slot *slot = cloze->slots; slot < cloze->slots + cloze->count; slot++) {
        if (qed_slot_text(slot))
            qed_spell(tokenizer, qed_slot_text(slot), pieces.ids);
        else
            for (unsigned left = qed_count_masks(sampler->candidates, slot); left > 0; left--)
                g_array_append_val(pieces.ids, mask);
        qed_pieces_end_word(&pieces);
    }
    return pieces;
}

static bool add_cloze(qed_sampler *sampler, qed_cloze *cloze, unsigned round, GError **error)
{
    g_autofree bool *due = slots_due(cloze, round);
    g_auto(qed_pieces) src = spell_source(sampler->pretrained->tokenizer, cloze->src);
    g_auto(qed_pieces) target = spell_slots(sampler, cloze);
    g_autoptr(GPtrArray) windows = qed_cut_windows(&sampler->windowing, src, target);
    for (guint i = 0; i < windows->len; i++)
        if (!add_window(sampler, cloze, windows->pdata[i], due, error))
            return false;
    return true;
}

static bool fill(void *context, qed_cloze *clozes, size_t count, GError **error)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < count; i++)
            if (!add_cloze(context, &clozes[i], round, error))
                return false;
        if (!run_batch(context, error))
            return false;
    }
    return true;
}

qed_filler qed_sampler_filler(qed_sampler *sampler)
{
    return (qed_filler){fill, sampler, prepare};
}
