#include "host/models/chip_image.h"

#include "firmware/model/image.h"
#include "host/base/digest.h"

#include <string.h>

G_STATIC_ASSERT((int)QED_CHIP_MT_TAG == QED_MT_WORDS && (int)QED_CHIP_GAP_TAG == QED_GAPS &&
                (int)QED_CHIP_SRC_TAG == QED_SRC_WORDS);
G_STATIC_ASSERT((int)QED_CHIP_EMPTY_SRC == QED_FLAG_EMPTY_SRC &&
                (int)QED_CHIP_EMPTY_MT == QED_FLAG_EMPTY_MT &&
                (int)QED_CHIP_COPIED == QED_FLAG_COPIED &&
                (int)QED_CHIP_UNTRAINED_PAIR == QED_FLAG_UNTRAINED_PAIR);

static GBytes *read_at_most(const char *path, size_t most, GError **error)
{
    FILE *file = fopen(path, "rbe");
    g_autofree char *bytes = g_malloc(most);
    const size_t size = file ? fread(bytes, 1, most, file) : 0;
    const bool read = (file && !ferror(file)) || qed_fail_errno(error, "read", path);
    if (file)
        (void)fclose(file);
    return read ? g_bytes_new(bytes, size) : NULL;
}

bool qed_is_chip_image(const char *path)
{
    const size_t size = strlen(QED_IMAGE_MAGIC);
    g_autoptr(GBytes) start =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? read_at_most(path, size, NULL) : NULL;
    return start && g_bytes_get_size(start) == size &&
           memcmp(g_bytes_get_data(start, NULL), QED_IMAGE_MAGIC, size) == 0;
}

static qed_chip_status check(GBytes *image)
{
    qed_chip_model model;
    const size_t size = g_bytes_get_size(image);
    const qed_chip_status status = qed_chip_open(&model, g_bytes_get_data(image, NULL), size);
    if (status != QED_CHIP_OK)
        return status;
    if (model.size != size || !g_utf8_validate(model.name, -1, NULL) ||
        !g_utf8_validate(model.langs, -1, NULL))
        return QED_CHIP_DAMAGED;
    g_autofree qed_chip_work *work = g_new0(qed_chip_work, 1);
    qed_chip_result result;
    return qed_chip_self_test(&model, work, &result);
}

GBytes *qed_chip_image_read(const char *path, GError **error)
{
    g_autoptr(GBytes) image = read_at_most(path, QED_CHIP_MAX_IMAGE_BYTES + 1, error);
    const qed_chip_status status = image ? check(image) : QED_CHIP_OK;
    if (status == QED_CHIP_OK)
        return g_steal_pointer(&image);
    qed_fail(error, QED_ERROR_MODEL, "%s: %s; 'qed export --chip' makes one", path,
             qed_chip_status_text(status));
    return NULL;
}

qed_chip_model qed_chip_image_open(GBytes *image)
{
    qed_chip_model model = {0};
    const qed_chip_status status =
        qed_chip_open(&model, g_bytes_get_data(image, NULL), g_bytes_get_size(image));
    g_assert(status == QED_CHIP_OK);
    return model;
}

qed_model *qed_chip_image_describe(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = qed_chip_image_read(path, error);
    if (!bytes)
        return NULL;
    const qed_chip_model chip = qed_chip_image_open(bytes);
    qed_model *model = qed_model_new(chip.name);
    model->folder = g_path_get_dirname(path);
    g_auto(GStrv) pairs = g_strsplit(chip.langs, ",", -1);
    for (char **pair = pairs; *pair; pair++)
        g_ptr_array_add(model->pairs, g_strdup(*pair));
    qed_member *member = qed_model_add_member(model);
    member->architecture = QED_CHIP;
    for (int output = 0; output < QED_OUTPUTS; output++)
        member->supplies[output] = true;
    memcpy(member->thresholds, chip.image->thresholds, sizeof member->thresholds);
    member->weights_file = g_path_get_basename(path);
    member->weights_sha256 = qed_sha256(chip.image, chip.size);
    return model;
}
