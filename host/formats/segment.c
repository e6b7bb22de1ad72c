#include "host/formats/segment.h"

void qed_segment_clear(qed_segment *segment)
{
    g_free(segment->id);
    g_free(segment->src);
    g_free(segment->mt);
    g_free(segment->problem);
    qed_annotations_free(segment->annotations);
    *segment = (qed_segment){0};
}

static void release_array(GArray *array)
{
    if (array)
        g_array_unref(array);
}

void qed_result_clear(qed_result *result)
{
    qed_segment_clear(&result->segment);
    release_array(result->src_words);
    release_array(result->mt_words);
    for (int kind = 0; kind < QED_TAG_KINDS; kind++)
        release_array(result->verdicts[kind]);
    *result = (qed_result){0};
}
