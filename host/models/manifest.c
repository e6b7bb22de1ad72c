#include "host/models/manifest.h"

#include "host/base/digest.h"

#include <string.h>

enum { FORMAT_VERSION = 1, FINGERPRINT_DIGITS = 16 };

static bool unpack(json_t *value, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_error_t cause;
    const int status = json_vunpack_ex(value, &cause, JSON_STRICT, format, arguments);
    va_end(arguments);
    if (status == 0)
        return true;
    const char *unknown = strstr(cause.text, "left unpacked: ");
    return unknown ? qed_fail(error, QED_ERROR_MODEL, "unknown setting%s", strchr(unknown, ':'))
                   : qed_fail(error, QED_ERROR_MODEL, "%s", cause.text);
}

// Returns the position of `name` among `names`, or -1.
static int choose(const char *setting, const char *name, const char *const *names, int count,
                  GError **error)
{
    for (int i = 0; i < count; i++)
        if (g_strcmp0(name, names[i]) == 0)
            return i;
    qed_fail(error, QED_ERROR_MODEL, "unknown %s '%s'", setting, name ? name : "");
    return -1;
}

static bool is_list(const char *setting, const json_t *value, GError **error)
{
    return json_is_array(value) || qed_fail(error, QED_ERROR_MODEL, "%s is not a list", setting);
}

static bool is_object(const char *setting, const json_t *value, GError **error)
{
    return json_is_object(value) ||
           qed_fail(error, QED_ERROR_MODEL, "%s is not an object", setting);
}

static bool parse_pin(json_t *value, qed_encoder_pin *pin, GError **error)
{
    qed_encoder_pin borrowed = {0};
    if (!unpack(value, error, "{s:s, s?s, s:o}", "name", &borrowed.name, "revision",
                &borrowed.revision, "sha256", &borrowed.sha256) ||
        !is_object("the encoder's sha256", borrowed.sha256, error))
        return false;
    qed_encoder_pin_copy(pin, &borrowed);
    return true;
}

static bool parse_outputs(const json_t *outputs, qed_member *member, GError **error)
{
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        const char *name = json_string_value(json_array_get(outputs, i));
        const int output = choose("output", name, qed_output_names, QED_OUTPUTS, error);
        if (output < 0)
            return false;
        member->supplies[output] = true;
    }
    return is_list("outputs", outputs, error);
}

static bool parse_thresholds(json_t *thresholds, qed_member *member, GError **error)
{
    double numbers[QED_TAG_KINDS];
    if (!unpack(thresholds, error, "{s:F, s:F, s:F}", qed_output_names[0], &numbers[0],
                qed_output_names[1], &numbers[1], qed_output_names[2], &numbers[2]))
        return false;
    for (int kind = 0; kind < QED_TAG_KINDS; kind++) {
        if (numbers[kind] < 0 || numbers[kind] > 1)
            return qed_fail(error, QED_ERROR_MODEL, "the threshold for %s is not within 0 to 1",
                            qed_output_names[kind]);
        member->thresholds[kind] = (float)numbers[kind];
    }
    return true;
}

static bool parse_bering(json_t *value, qed_member *member, GError **error)
{
    const char *template = NULL, *pooling = NULL;
    json_t *encoder = NULL, *mix = NULL;
    if (!unpack(value, error, "{s:o, s:s, s:o, s:s}", "encoder", &encoder, "template", &template,
                "layer_mix", &mix, "pooling", &pooling))
        return false;
    for (size_t i = 0; i < json_array_size(mix); i++) {
        double weight = 0;
        if (!unpack(json_array_get(mix, i), error, "F", &weight))
            return false;
        g_array_append_vals(member->layer_mix, &(float){(float)weight}, 1);
    }
    member->template = g_strdup(template);
    const int pooled = choose("pooling", pooling, qed_pooling_names, QED_POOLINGS, error);
    member->pooling = (qed_pooling)MAX(pooled, 0);
    qed_template parsed;
    return pooled >= 0 && qed_template_parse(template, &parsed, error) &&
           is_list("layer_mix", mix, error) && parse_pin(encoder, &member->encoder, error);
}

static bool parse_ceqe(json_t *value, qed_member *member, GError **error)
{
    for (const qed_ceqe_setting *s = qed_ceqe_settings; s < qed_ceqe_settings + QED_CEQE_SETTINGS;
         s++) {
        const json_t *given = json_object_get(value, s->name);
        const json_int_t number = json_integer_value(given);
        if (!json_is_integer(given))
            return qed_fail(error, QED_ERROR_MODEL, "%s is missing, or not a whole number",
                            s->name);
        if (number < G_MININT || number > G_MAXINT)
            return qed_fail(error, QED_ERROR_MODEL, "%s is far out of range", s->name);
        G_STRUCT_MEMBER(int, &member->design, s->offset) = (int)number;
        json_object_del(value, s->name);
    }
    return unpack(value, error, "{}") &&
           qed_ceqe_design_check(&member->design, QED_ERROR_MODEL, error);
}

static bool parse_member(json_t *value, qed_member *member, GError **error)
{
    static const char *const common[] = {"architecture", "outputs", "thresholds", "weights"};
    const char *name = NULL, *file = NULL, *sha256 = NULL;
    json_t *outputs = NULL, *thresholds = NULL;
    if (!unpack(value, error, "{s:s, s:o, s:o, s:{s:s, s:s} *}", common[0], &name, common[1],
                &outputs, common[2], &thresholds, common[3], "file", &file, "sha256", &sha256))
        return false;
    if (strchr(file, '/'))
        return qed_fail(error, QED_ERROR_MODEL, "the weights '%s' are not a plain file name", file);
    member->weights_file = g_strdup(file);
    member->weights_sha256 = g_strdup(sha256);
    const int architecture =
        choose("architecture", name, qed_architecture_names, QED_ARCHITECTURES, error);
    member->architecture = (qed_architecture)MAX(architecture, 0);
    g_autoptr(json_t) rest = json_copy(value);
    for (size_t i = 0; i < G_N_ELEMENTS(common); i++)
        json_object_del(rest, common[i]);
    return architecture >= 0 &&
           (architecture == QED_CHIP
                ? unpack(rest, error, "{}")
                : (architecture == QED_CEQE ? parse_ceqe : parse_bering)(rest, member, error)) &&
           parse_outputs(outputs, member, error) && parse_thresholds(thresholds, member, error);
}

static bool parse_fidelity(json_t *all, qed_model *model, GError **error)
{
    for (void *at = json_object_iter(all); at; at = json_object_iter_next(all, at)) {
        const int precision = choose("precision", json_object_iter_key(at), qed_precision_names,
                                     QED_PRECISIONS, error);
        qed_fidelity *to = &model->fidelity[MAX(precision, 0)];
        int pairs = 0;
        if (precision < 0 ||
            !unpack(json_object_iter_value(at), error, "{s:i, s:F, s:F, s:F}", "pairs", &pairs,
                    "hter_difference", &to->hter_difference, "tag_agreement", &to->tag_agreement,
                    "metric_drop", &to->metric_drop))
            return false;
        to->pairs = (size_t)MAX(pairs, 0);
    }
    return is_object("fidelity", all, error);
}

static bool parse_lists(const json_t *pairs, const json_t *members, qed_model *model,
                        GError **error)
{
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const char *pair = NULL;
        if (!unpack(json_array_get(pairs, i), error, "s", &pair))
            return false;
        g_ptr_array_add(model->pairs, g_strdup(pair));
    }
    for (size_t i = 0; i < json_array_size(members); i++)
        if (!parse_member(json_array_get(members, i), qed_model_add_member(model), error))
            return false;
    return is_list("pairs", pairs, error) &&
           (model->members->len > 0 || qed_fail(error, QED_ERROR_MODEL, "it has no members"));
}

static bool check_version(const json_t *version, GError **error)
{
    if (!json_is_integer(version))
        return qed_fail(error, QED_ERROR_MODEL, "no format_version, so not a qed model's manifest");
    return json_integer_value(version) == FORMAT_VERSION ||
           qed_fail(error, QED_ERROR_MODEL, "format_version is %lld, but this qed reads version %d",
                    (long long)json_integer_value(version), FORMAT_VERSION);
}

qed_model *qed_manifest_parse(json_t *manifest, GError **error)
{
    if (!check_version(json_object_get(manifest, "format_version"), error))
        return NULL;
    json_int_t version = 0;
    const char *name = NULL;
    json_t *pairs = NULL, *members = NULL, *fidelity = NULL;
    if (!unpack(manifest, error, "{s:I, s:s, s:o, s:o, s:o}", "format_version", &version, "name",
                &name, "pairs", &pairs, "members", &members, "fidelity", &fidelity))
        return NULL;
    g_autoptr(qed_model) model = qed_model_new(name);
    const bool sound =
        parse_lists(pairs, members, model, error) && parse_fidelity(fidelity, model, error);
    return sound ? g_steal_pointer(&model) : NULL;
}

static json_t *bering_json(const qed_member *member)
{
    json_t *mix = json_array();
    for (unsigned i = 0; i < member->layer_mix->len; i++)
        json_array_append_new(mix, json_real(g_array_index(member->layer_mix, float, i)));
    const qed_encoder_pin *pin = &member->encoder;
    return json_pack("{s:{s:s, s:s*, s:O}, s:s, s:o, s:s}", "encoder", "name", pin->name,
                     "revision", pin->revision, "sha256", pin->sha256, "template", member->template,
                     "layer_mix", mix, "pooling", qed_pooling_names[member->pooling]);
}

static json_t *ceqe_json(const qed_member *member)
{
    json_t *design = json_object();
    for (const qed_ceqe_setting *s = qed_ceqe_settings; s < qed_ceqe_settings + QED_CEQE_SETTINGS;
         s++)
        json_object_set_new(design, s->name,
                            json_integer(G_STRUCT_MEMBER(int, &member->design, s->offset)));
    return design;
}

// NULL if a name is not UTF-8.
static json_t *member_json(const qed_member *member)
{
    json_t *outputs = json_array(), *thresholds = json_object();
    for (int output = 0; output < QED_OUTPUTS; output++)
        if (member->supplies[output])
            json_array_append_new(outputs, json_string(qed_output_names[output]));
    for (int kind = 0; kind < QED_TAG_KINDS; kind++)
        json_object_set_new(thresholds, qed_output_names[kind],
                            json_real(member->thresholds[kind]));
    g_autoptr(json_t) all =
        json_pack("{s:s, s:o}", "architecture", qed_architecture_names[member->architecture],
                  "outputs", outputs);
    const bool failed =
        member->architecture != QED_CHIP &&
        json_object_update_new(
            all, (member->architecture == QED_CEQE ? ceqe_json : bering_json)(member));
    json_object_update_new(all, json_pack("{s:o, s:{s:s, s:s}}", "thresholds", thresholds,
                                          "weights", "file", member->weights_file, "sha256",
                                          member->weights_sha256));
    return failed ? NULL : g_steal_pointer(&all);
}

json_t *qed_manifest_of(const qed_model *model)
{
    json_t *pairs = json_array(), *members = json_array(), *fidelity = json_object();
    for (unsigned i = 0; i < model->pairs->len; i++)
        json_array_append_new(pairs, json_string(model->pairs->pdata[i]));
    for (unsigned i = 0; i < model->members->len; i++)
        json_array_append_new(members, member_json(model->members->pdata[i]));
    for (int precision = 0; precision < QED_PRECISIONS; precision++) {
        const qed_fidelity *f = &model->fidelity[precision];
        if (f->pairs > 0)
            json_object_set_new(fidelity, qed_precision_names[precision],
                                json_pack("{s:i, s:f, s:f, s:f}", "pairs", (int)f->pairs,
                                          "hter_difference", f->hter_difference, "tag_agreement",
                                          f->tag_agreement, "metric_drop", f->metric_drop));
    }
    return json_pack("{s:i, s:s, s:o, s:o, s:o}", "format_version", FORMAT_VERSION, "name",
                     model->name, "pairs", pairs, "members", members, "fidelity", fidelity);
}

char *qed_model_fingerprint(const qed_model *model)
{
    g_autoptr(json_t) manifest = qed_manifest_of(model);
    g_autofree char *text = json_dumps(manifest, JSON_COMPACT | JSON_SORT_KEYS);
    char *digest = qed_sha256(text, strlen(text));
    digest[FINGERPRINT_DIGITS] = '\0';
    return digest;
}
