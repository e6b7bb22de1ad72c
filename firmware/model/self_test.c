#include "firmware/model/self_test.h"

#include "firmware/model/image.h"
#include "firmware/model/maths.h"

static qed_chip_text text_of(const char *bytes)
{
    qed_chip_text text = {bytes, 0};
    while (bytes[text.size])
        text.size++;
    return text;
}

qed_chip_pair qed_chip_test_pair(const qed_chip_model *model)
{
    return (qed_chip_pair){text_of(model->image->test_texts[QED_SOURCE_SIDE]),
                           text_of(model->image->test_texts[QED_TARGET_SIDE]), false};
}

static uint64_t add_float(uint64_t key, float value)
{
    return qed_key_add(key, (qed_chip_float){value}.bits);
}

static uint64_t add_verdicts(uint64_t key, const qed_chip_verdict *verdicts, int count)
{
    for (int i = 0; i < count; i++)
        key = qed_key_add(add_float(key, verdicts[i].p_bad), verdicts[i].bad);
    return key;
}

static uint64_t add_words(uint64_t key, const qed_chip_word *words, int count)
{
    for (const qed_chip_word *word = words; word < words + count; word++)
        key = qed_key_add(qed_key_add(key, (uint32_t)word->byte_start << 16 | word->byte_end),
                          (uint32_t)word->start << 16 | word->end);
    return qed_key_add(key, (uint64_t)count);
}

uint32_t qed_chip_digest(const qed_chip_result *result)
{
    uint64_t key = add_float(add_float(result->flags, result->hter), result->confidence);
    key = add_words(key, result->src_words, result->src_count);
    key = add_words(key, result->mt_words, result->mt_count);
    key = add_verdicts(key, result->src, result->src_count);
    key = add_verdicts(key, result->mt, result->mt_count);
    return (uint32_t)add_verdicts(key, result->gaps, result->mt_count + 1);
}

qed_chip_status qed_chip_self_test(const qed_chip_model *model, qed_chip_work *work,
                                   qed_chip_result *scratch)
{
    const qed_chip_pair pair = qed_chip_test_pair(model);
    const bool passes = qed_chip_score(model, &pair, work, scratch) == QED_CHIP_OK &&
                        qed_chip_digest(scratch) == model->image->test_digest;
    return passes ? QED_CHIP_OK : QED_CHIP_SELF_TEST_FAILED;
}
