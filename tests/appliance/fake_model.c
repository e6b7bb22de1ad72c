#include "tests/appliance/fake_model.h"

#include <string.h>

const char *qed_chip_status_text(qed_chip_status status)
{
    return status == QED_CHIP_SELF_TEST_FAILED ? "the self-test failed" : "not an image";
}

qed_chip_status qed_chip_open(qed_chip_model *model, const void *bytes, size_t size)
{
    const fake_image *image = bytes;
    if (size < sizeof *image || memcmp(image->magic, FAKE_MAGIC, sizeof image->magic) != 0)
        return QED_CHIP_NOT_AN_IMAGE;
    *model = (qed_chip_model){.image = bytes, .name = image->name, .langs = "en-de,en-zh"};
    return QED_CHIP_OK;
}

qed_chip_status qed_chip_self_test(const qed_chip_model *model, qed_chip_work *work,
                                   qed_chip_result *scratch)
{
    memset(work, 0xA5, sizeof *work);
    memset(scratch, 0xA5, sizeof *scratch);
    return ((const fake_image *)model->image)->fails_self_test ? QED_CHIP_SELF_TEST_FAILED
                                                               : QED_CHIP_OK;
}

static qed_chip_status split(qed_chip_text text, qed_chip_word *words, qed_chip_verdict *verdicts,
                             uint16_t *count)
{
    if (memchr(text.bytes, 0xFF, text.size) || memchr(text.bytes, 0, text.size))
        return QED_CHIP_INVALID_TEXT;
    if (text.size > QED_CHIP_MAX_TEXT_BYTES)
        return QED_CHIP_TOO_LONG;
    *count = 0;
    for (uint16_t at = 0, point = 0; at < (uint16_t)text.size; at++) {
        const char byte = text.bytes[at];
        if (byte != ' ' && (at == 0 || text.bytes[at - 1] == ' ')) {
            if (*count == QED_CHIP_MAX_WORDS)
                return QED_CHIP_TOO_LONG;
            words[*count] = (qed_chip_word){.byte_start = at, .start = point};
            verdicts[(*count)++] = (qed_chip_verdict){byte == 'x' ? 0.75F : 0.25F, byte == 'x'};
        }
        point += (byte & 0xC0) != 0x80;
        if (byte != ' ')
            words[*count - 1].end = point;
    }
    return QED_CHIP_OK;
}

qed_chip_status qed_chip_score(const qed_chip_model *model, const qed_chip_pair *pair,
                               qed_chip_work *work, qed_chip_result *result)
{
    memset(work, 0xA5, sizeof *work);
    const int digit = pair->src.size > 0 ? pair->src.bytes[0] - '0' : -1;
    result->hter = ((const fake_image *)model->image)->hter;
    result->confidence = digit >= 0 && digit <= 9 ? (float)digit / 10 : 1;
    const bool is_copy = pair->src.size > 0 && pair->src.size == pair->mt.size &&
                         memcmp(pair->src.bytes, pair->mt.bytes, pair->src.size) == 0;
    result->flags = is_copy ? QED_CHIP_COPIED : 0;
    qed_chip_status status = split(pair->src, result->src_words, result->src, &result->src_count);
    if (status == QED_CHIP_OK)
        status = split(pair->mt, result->mt_words, result->mt, &result->mt_count);
    for (size_t i = 0; status == QED_CHIP_OK && i <= result->mt_count; i++) {
        const bool bad =
            i < result->mt_count && pair->mt.bytes[result->mt_words[i].byte_start] == 'g';
        result->gaps[i] = (qed_chip_verdict){bad ? 0.5F : 0, bad};
    }
    return status;
}

float qed_chip_threshold_for_share(const qed_chip_model *model, float share)
{
    (void)model;
    return share;
}

float qed_chip_threshold_for_accuracy(const qed_chip_model *model, float pearson)
{
    (void)model;
    return 2 * pearson;
}
