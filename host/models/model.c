#include "host/models/model.h"

#include "host/models/ceqe_windows.h"
#include "host/models/chip_image.h"

const char *const qed_architecture_names[QED_ARCHITECTURES] = {"bering", "ceqe", "chip"};
const char *const qed_output_names[QED_OUTPUTS] = {"words", "gaps", "source", "hter"};
const char *const qed_pooling_names[QED_POOLINGS] = {"mean", "first"};

bool qed_within_budget(const qed_fidelity *fidelity)
{
    return fidelity->pairs > 0 && fidelity->hter_difference <= 0.005 &&
           fidelity->tag_agreement >= 0.99 && fidelity->metric_drop <= 0.005;
}

bool qed_member_open_weights(qed_member *member, const char *path, GError **error)
{
    if (member->architecture == QED_CHIP)
        return (member->image = qed_chip_image_read(path, error)) != NULL;
    member->tensors = qed_tensors_new();
    return qed_tensors_add_file(member->tensors, path, error);
}

void qed_member_copy_shape(qed_member *member, const qed_member *other)
{
    member->architecture = other->architecture;
    qed_encoder_pin_copy(&member->encoder, &other->encoder);
    member->template = g_strdup(other->template);
    g_array_append_vals(member->layer_mix, other->layer_mix->data, other->layer_mix->len);
    member->design = other->design;
    member->pooling = other->pooling;
}

qed_pretrained *qed_member_open_encoder(const qed_member *member, GError **error)
{
    g_autoptr(qed_pretrained) encoder = qed_pretrained_open(&member->encoder, error);
    if (!encoder || member->layer_mix->len == (unsigned)encoder->config.layers + 1)
        return g_steal_pointer(&encoder);
    qed_fail(error, QED_ERROR_MODEL, "layer_mix has %u weights, but %s needs %d",
             member->layer_mix->len, member->encoder.name, encoder->config.layers + 1);
    return NULL;
}

qed_windowing qed_member_windowing(const qed_member *member, const qed_pretrained *encoder)
{
    qed_windowing windowing = {.tokenizer = encoder->tokenizer,
                               .max_length = qed_config_max_length(&encoder->config)};
    // The manifest's reader has checked the template.
    qed_template_parse(member->template, &windowing.template, NULL);
    return windowing;
}

GPtrArray *qed_make_windows(const qed_windowing *windowing, qed_pair pair)
{
    if (windowing->tokenizer)
        return qed_piece_windows(windowing, pair);
    return (windowing->tables ? qed_ceqe_windows : qed_chip_windows)(windowing, pair);
}

static void member_free(void *old)
{
    qed_member *member = old;
    qed_encoder_pin_clear(&member->encoder);
    g_free(member->template);
    g_array_unref(member->layer_mix);
    g_free(member->weights_file);
    g_free(member->weights_sha256);
    qed_tensors_free(member->tensors);
    g_bytes_unref(member->image);
    g_free(member);
}

qed_model *qed_model_new(const char *name)
{
    qed_model *model = g_new0(qed_model, 1);
    model->name = g_strdup(name);
    model->pairs = g_ptr_array_new_with_free_func(g_free);
    model->members = g_ptr_array_new_with_free_func(member_free);
    return model;
}

qed_member *qed_model_add_member(qed_model *model)
{
    qed_member *member = g_new0(qed_member, 1);
    member->layer_mix = g_array_new(false, true, sizeof(float));
    g_ptr_array_add(model->members, member);
    return member;
}

void qed_model_free(qed_model *model)
{
    if (!model)
        return;
    g_free(model->name);
    g_free(model->folder);
    g_ptr_array_unref(model->pairs);
    g_ptr_array_unref(model->members);
    g_free(model);
}

bool qed_model_supplies(const qed_model *model, int output)
{
    for (unsigned i = 0; i < model->members->len; i++)
        if (((const qed_member *)model->members->pdata[i])->supplies[output])
            return true;
    return false;
}

qed_precision qed_model_precision(const qed_model *model, const qed_device_info *device,
                                  qed_gemm gemm)
{
    bool allowed[QED_PRECISIONS];
    for (qed_precision each = QED_F32; each < QED_PRECISIONS; each++)
        allowed[each] = qed_within_budget(&model->fidelity[each]);
    return qed_fastest_precision(device, gemm, allowed);
}

char *qed_parse_pair(const char *text, GError **error)
{
    // With regions the two sides need a separator that the regions do not use.
    g_autoptr(GRegex) pair =
        g_regex_new("^(?|([a-z]{2,3})[-_]([a-z]{2,3})|"
                    "([a-z]{2,3})(?:[-_]\\w+)*[:>/]([a-z]{2,3})(?:[-_]\\w+)*)$",
                    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pair, text, 0, &match)) {
        qed_fail(error, QED_ERROR_USAGE, "'%s' is no language pair, such as en-de or en-US:de-DE",
                 text);
        return NULL;
    }
    return g_match_info_expand_references(match, "\\L\\1-\\2", NULL);
}
