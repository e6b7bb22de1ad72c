#include "host/models/store.h"

#include "host/base/atomic_file.h"
#include "host/base/digest.h"
#include "host/hub/hub.h"
#include "host/models/chip_image.h"
#include "host/models/file_digest.h"
#include "host/models/manifest.h"

#include <glib/gstdio.h>
#include <string.h>

#define MANIFEST "manifest.json"

// PREFIX/share/qed/models for the program PREFIX/bin/qed.
static char *shipped_folder(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    return g_canonicalize_filename("../../share/qed/models", program);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *qed_shipped_models(void)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = shipped_folder();
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (qed_is_model(name))
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, by_name);
    return names;
}

static bool has_manifest(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, MANIFEST, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static char *locate(const char *name)
{
    if (has_manifest(name))
        return g_strdup(name);
    g_autofree char *shipped = shipped_folder();
    g_autofree char *folder = g_build_filename(shipped, name, NULL);
    return !strchr(name, '/') && has_manifest(folder) ? g_steal_pointer(&folder) : NULL;
}

char *qed_locate_chip_image(const char *name)
{
    g_autofree char *shipped = shipped_folder();
    g_autofree char *inside = g_build_filename(name, QED_CHIP_IMAGE_FILE, NULL);
    g_autofree char *of_shipped = g_build_filename(shipped, inside, NULL);
    const char *const places[] = {name, inside, strchr(name, '/') ? NULL : of_shipped, NULL};
    for (const char *const *place = places; *place; place++)
        if (qed_is_chip_image(*place))
            return g_strdup(*place);
    return NULL;
}

bool qed_is_model(const char *name)
{
    g_autofree char *folder = locate(name);
    g_autofree char *image = folder ? NULL : qed_locate_chip_image(name);
    return folder || image;
}

qed_model *qed_model_describe(const char *name, GError **error)
{
    g_autofree char *folder = locate(name);
    g_autofree char *image = folder ? NULL : qed_locate_chip_image(name);
    if (image)
        return qed_chip_image_describe(image, error);
    if (!folder) {
        qed_fail(error, QED_ERROR_MODEL,
                 "'%s' is neither a folder with a " MANIFEST
                 ", nor a chip's image, nor a model that 'qed models' lists",
                 name);
        return NULL;
    }
    g_autofree char *path = g_build_filename(folder, MANIFEST, NULL);
    g_autoptr(json_t) manifest = qed_json_load(path, error);
    qed_model *model = manifest ? qed_manifest_parse(manifest, error) : NULL;
    if (model)
        model->folder = g_steal_pointer(&folder);
    else if (manifest)
        g_prefix_error(error, "%s: ", path);
    return model;
}

const char *qed_default_model(const qed_observer *observer)
{
    g_autoptr(qed_model) usual = qed_model_describe(QED_DEFAULT_MODEL, NULL);
    const qed_encoder_pin *pin = usual ? &qed_first_member(usual)->encoder : NULL;
    g_autofree char *pulled = pin ? qed_hub_locate(pin->name, pin->revision, NULL) : NULL;
    if (pulled || !qed_is_model(QED_OFFLINE_MODEL))
        return QED_DEFAULT_MODEL;
    qed_report_notice(observer,
                      "scoring with " QED_OFFLINE_MODEL
                      "; 'qed pull' downloads what the more accurate " QED_DEFAULT_MODEL " needs");
    return QED_OFFLINE_MODEL;
}

static bool open_weights(const char *folder, qed_member *member, GError **error)
{
    g_autofree char *path = g_build_filename(folder, member->weights_file, NULL);
    g_autofree char *digest = qed_file_digest(path, error);
    if (!digest)
        return false;
    if (strcmp(digest, member->weights_sha256) != 0)
        return qed_fail(error, QED_ERROR_MODEL,
                        "%s is damaged: its checksum is not the one in " MANIFEST, path);
    return qed_member_open_weights(member, path, error);
}

qed_model *qed_model_open(const char *name, GError **error)
{
    g_autoptr(qed_model) model = qed_model_describe(name, error);
    for (unsigned i = 0; model && i < model->members->len; i++)
        if (!open_weights(model->folder, model->members->pdata[i], error))
            return NULL;
    return g_steal_pointer(&model);
}

GPtrArray *qed_models_open(char *const *names, GError **error)
{
    g_autoptr(GPtrArray) models = g_ptr_array_new_with_free_func((GDestroyNotify)qed_model_free);
    for (; *names; names++) {
        qed_model *model = qed_model_open(*names, error);
        if (!model)
            return NULL;
        g_ptr_array_add(models, model);
    }
    return g_steal_pointer(&models);
}

bool qed_check_model_folder(const char *folder, GError **error)
{
    g_autoptr(qed_model) model = has_manifest(folder) ? qed_model_describe(folder, error) : NULL;
    if (model || !has_manifest(folder))
        return true;
    g_prefix_error(error, "will not replace ");
    return false;
}

// The file is named after its content, so it never replaces weights that a manifest points to.
static bool save_weights(const char *folder, qed_member *member, GError **error)
{
    g_autofree char *draft = g_build_filename(folder, "weights.draft", NULL);
    g_autoptr(qed_atomic_file) file = qed_atomic_file_open(draft, error);
    if (!file || !qed_tensors_write(member->tensors, qed_atomic_file_stream(file), error) ||
        !qed_atomic_file_commit(file, error))
        return false;
    g_free(member->weights_sha256);
    if (!(member->weights_sha256 = qed_sha256_file(draft, error)))
        return false;
    g_free(member->weights_file);
    member->weights_file = g_strdup_printf("weights-%.8s.safetensors", member->weights_sha256);
    g_autofree char *path = g_build_filename(folder, member->weights_file, NULL);
    return g_rename(draft, path) == 0 || qed_fail_errno(error, "write", path);
}

static bool save_manifest(const qed_model *model, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, MANIFEST, NULL);
    g_autoptr(json_t) manifest = qed_manifest_of(model);
    if (!manifest)
        return qed_fail(error, QED_ERROR_MODEL, "cannot write %s: a name is not UTF-8", path);
    return qed_json_save(manifest, path, JSON_INDENT(2) | JSON_REAL_PRECISION(9), error);
}

static bool uses_file(const qed_model *model, const char *file)
{
    for (unsigned i = 0; i < model->members->len; i++)
        if (strcmp(((const qed_member *)model->members->pdata[i])->weights_file, file) == 0)
            return true;
    return false;
}

bool qed_model_save(qed_model *model, const char *folder, GError **error)
{
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return qed_fail_errno(error, "make the folder", folder);
    g_autoptr(qed_model) replaced = has_manifest(folder) ? qed_model_describe(folder, NULL) : NULL;
    for (unsigned i = 0; i < model->members->len; i++)
        if (!save_weights(folder, model->members->pdata[i], error))
            return false;
    if (!save_manifest(model, folder, error))
        return false;
    for (unsigned i = 0; replaced && i < replaced->members->len; i++) {
        const qed_member *old = replaced->members->pdata[i];
        g_autofree char *path = g_build_filename(folder, old->weights_file, NULL);
        if (!uses_file(model, old->weights_file))
            g_unlink(path);
    }
    return true;
}

qed_pretrained *qed_open_named_encoder(const char *name, GError **error)
{
    const qed_encoder_pin wanted = {.name = (char *)(name ? name : QED_DEFAULT_ENCODER)};
    // A shipped model's revision of its encoder is the one that `qed pull` brings.
    g_autoptr(qed_model) shipped = qed_model_describe(QED_DEFAULT_MODEL, NULL);
    const qed_encoder_pin *usual = shipped ? &qed_first_member(shipped)->encoder : &wanted;
    return qed_pretrained_open(g_str_equal(usual->name, wanted.name) ? usual : &wanted, error);
}
