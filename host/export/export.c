#include "host/export/export.h"

#include "firmware/model/self_test.h"
#include "host/base/atomic_file.h"
#include "host/export/calibration.h"
#include "host/export/characters.h"
#include "host/export/conversion.h"
#include "host/models/store.h"

// Raw text with a little of everything. In any other languages it still runs through every layer.
static const char *const test_texts[QED_SIDES] = {
    "Dr. Weber's well-known shop opened on 3 May, selling 1,200 “green” books.",
    "Dr. Webers bekannter Laden öffnete am 3. Mai und verkaufte 1.200 „große“ Bücher."};

static void seal(qed_image *image)
{
    for (int side = 0; side < QED_SIDES; side++)
        g_strlcpy(image->test_texts[side], test_texts[side], QED_TEST_TEXT_BYTES);
    const qed_chip_model model = {.image = image};
    const qed_chip_pair pair = qed_chip_test_pair(&model);
    g_autofree qed_chip_work *work = g_new0(qed_chip_work, 1);
    qed_chip_result result = {0};
    qed_chip_score(&model, &pair, work, &result);
    image->test_digest = qed_chip_digest(&result);
    image->checksum = qed_image_checksum(image);
}

static bool write_image(const qed_image *image, qed_atomic_file *file, GError **error)
{
    (void)fwrite(image, 1, image->size, qed_atomic_file_stream(file));
    return qed_atomic_file_commit(file, error);
}

bool qed_export_chip(const qed_chip_export *job, qed_image *made, GError **error)
{
    g_autoptr(qed_model) model = qed_model_open(job->model, error);
    if (!model || !qed_check_convertible(model, error))
        return false;
    g_autoptr(GArray) examples = qed_read_calibration_set(job->dev, error);
    if (!examples)
        return false;
    qed_image header = {0};
    qed_choose_pages(examples, &header);
    g_autofree qed_image *image = qed_convert(model, &header, error);
    g_autoptr(qed_atomic_file) file = image ? qed_atomic_file_open(job->output, error) : NULL;
    if (!file)
        return false;
    qed_describe_characters(image);
    if (!qed_calibrate_image(job, examples, image, error))
        return false;
    seal(image);
    *made = *image;
    return write_image(image, file, error);
}
