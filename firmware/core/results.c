#include "firmware/core/results.h"

#include <pb_encode.h>

_Static_assert(QED_CHIP_MAX_TEXT_BYTES < 1 << 14, "an offset must fit a varint of two bytes");

// Gaps have no `words`.
static qed_Tags pack_tags(const qed_chip_verdict *verdicts, const qed_chip_word *words,
                          size_t count, qed_packed_tags *packed)
{
    pb_ostream_t spans = pb_ostream_from_buffer(packed->spans, sizeof packed->spans);
    for (size_t i = 0; i < count; i++) {
        packed->p_bad[i] = verdicts[i].p_bad;
        packed->bad[i] = verdicts[i].bad;
        if (words && pb_encode_varint(&spans, words[i].start))
            pb_encode_varint(&spans, words[i].end);
    }
    return (qed_Tags){
        .spans = {packed->spans, spans.bytes_written},
        .p_bad = {(const uint8_t *)packed->p_bad, count * sizeof(float)},
        .bad = {packed->bad, count},
    };
}

qed_Result qed_pack_result(const qed_chip_result *result, qed_packed_result *packed)
{
    return (qed_Result){
        .hter = result->hter,
        .flags = result->flags,
        .has_mt_words = true,
        .mt_words = pack_tags(result->mt, result->mt_words, result->mt_count, &packed->mt),
        .has_gaps = true,
        .gaps = pack_tags(result->gaps, NULL, result->mt_count + 1U, &packed->gaps),
        .has_src_words = true,
        .src_words = pack_tags(result->src, result->src_words, result->src_count, &packed->src),
    };
}
