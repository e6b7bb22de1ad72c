#include "host/net/results.h"

#include <string.h>

G_STATIC_ASSERT((int)QED_FLAG_EMPTY_SRC == QED__FLAG__FLAG_EMPTY_SRC &&
                (int)QED_FLAG_EMPTY_MT == QED__FLAG__FLAG_EMPTY_MT &&
                (int)QED_FLAG_COPIED == QED__FLAG__FLAG_COPIED &&
                (int)QED_FLAG_LONG == QED__FLAG__FLAG_LONG &&
                (int)QED_FLAG_UNTRAINED_PAIR == QED__FLAG__FLAG_UNTRAINED_PAIR);

Qed__Segment *qed_segment_message(qed_arena *arena, const char *src, const char *mt)
{
    Qed__Segment *message = qed_arena_array(arena, Qed__Segment, 1);
    qed__segment__init(message);
    message->src = (ProtobufCBinaryData){strlen(src), (uint8_t *)src};
    message->mt = (ProtobufCBinaryData){strlen(mt), (uint8_t *)mt};
    return message;
}

static bool is_text(ProtobufCBinaryData text)
{
    return text.len == 0 || g_utf8_validate_len((const char *)text.data, text.len, NULL);
}

const char *qed_segment_fault(const Qed__Segment *message)
{
    if (message->src.len > QED_MAX_LINE_BYTES || message->mt.len > QED_MAX_LINE_BYTES)
        return "a text is longer than 1 MiB";
    return is_text(message->src) && is_text(message->mt) ? NULL
                                                         : "a text is not UTF-8, or holds a NUL";
}

static char *copy_text(ProtobufCBinaryData text)
{
    return g_strndup(text.len ? (const char *)text.data : "", text.len);
}

qed_segment qed_segment_from_message(const Qed__Segment *message)
{
    return (qed_segment){.src = copy_text(message->src), .mt = copy_text(message->mt)};
}

static Qed__Tags *tags_message(qed_arena *arena, const GArray *verdicts, const GArray *words)
{
    Qed__Tags *tags = qed_arena_array(arena, Qed__Tags, 1);
    qed__tags__init(tags);
    tags->n_p_bad = tags->n_bad = verdicts->len;
    tags->n_spans = words ? 2 * words->len : 0;
    tags->p_bad = qed_arena_array(arena, float, tags->n_p_bad);
    tags->bad = qed_arena_array(arena, protobuf_c_boolean, tags->n_bad);
    tags->spans = qed_arena_array(arena, uint32_t, tags->n_spans);
    for (size_t i = 0; i < verdicts->len; i++) {
        tags->p_bad[i] = g_array_index(verdicts, qed_verdict, i).p_bad;
        tags->bad[i] = g_array_index(verdicts, qed_verdict, i).bad;
    }
    for (size_t i = 0; words && i < words->len; i++) {
        tags->spans[2 * i] = g_array_index(words, qed_word, i).start;
        tags->spans[2 * i + 1] = g_array_index(words, qed_word, i).end;
    }
    return tags;
}

Qed__Result *qed_result_message(qed_arena *arena, const qed_result *result)
{
    Qed__Result *message = qed_arena_array(arena, Qed__Result, 1);
    qed__result__init(message);
    message->hter = result->hter;
    message->flags = result->flags;
    message->mt_words = tags_message(arena, result->verdicts[QED_MT_WORDS], result->mt_words);
    message->gaps = tags_message(arena, result->verdicts[QED_GAPS], NULL);
    message->src_words = tags_message(arena, result->verdicts[QED_SRC_WORDS], result->src_words);
    return message;
}

const Qed__Tags *qed_tags_of(const Qed__Result *message, qed_tag_kind kind)
{
    return kind == QED_MT_WORDS ? message->mt_words
           : kind == QED_GAPS   ? message->gaps
                                : message->src_words;
}

bool qed_is_whole_result(const Qed__Result *message)
{
    for (qed_tag_kind kind = QED_MT_WORDS; kind < QED_TAG_KINDS; kind++) {
        const Qed__Tags *tags = qed_tags_of(message, kind);
        if (!tags || tags->n_bad != tags->n_p_bad ||
            tags->n_spans != (kind == QED_GAPS ? 0 : 2 * tags->n_bad))
            return false;
    }
    return message->gaps->n_bad == message->mt_words->n_bad + 1;
}

typedef struct {
    const char *at;
    uint32_t offset; // in code points
} cursor;

static bool advance(cursor *place, uint32_t offset)
{
    for (; place->offset < offset && *place->at; place->offset++)
        place->at = g_utf8_next_char(place->at);
    return place->offset == offset;
}

// NULL unless the spans lie in the text, in order.
static GArray *find_words(const char *text, const Qed__Tags *tags)
{
    g_autoptr(GArray) words = g_array_sized_new(false, false, sizeof(qed_word), tags->n_bad);
    g_array_set_size(words, tags->n_bad);
    cursor place = {text, 0};
    for (size_t i = 0; i < words->len; i++) {
        qed_word *word = &g_array_index(words, qed_word, i);
        if (!advance(&place, word->start = tags->spans[2 * i]))
            return NULL;
        word->byte_start = place.at - text;
        if (!advance(&place, word->end = tags->spans[2 * i + 1]))
            return NULL;
        word->byte_end = place.at - text;
    }
    return g_steal_pointer(&words);
}

static GArray *verdicts_of(const Qed__Tags *tags)
{
    GArray *verdicts = g_array_sized_new(false, false, sizeof(qed_verdict), tags->n_bad);
    g_array_set_size(verdicts, tags->n_bad);
    for (size_t i = 0; i < verdicts->len; i++)
        g_array_index(verdicts, qed_verdict, i) = (qed_verdict){tags->p_bad[i], tags->bad[i]};
    return verdicts;
}

bool qed_result_from_message(qed_result *result, const Qed__Result *message, GError **error)
{
    if (*message->error) {
        result->segment.problem = qed_plain_text(message->error);
        return true;
    }
    if (!qed_is_whole_result(message) ||
        !(result->src_words = find_words(result->segment.src, message->src_words)) ||
        !(result->mt_words = find_words(result->segment.mt, message->mt_words)))
        return qed_fail(error, QED_ERROR_NETWORK, "a result came that does not fit its segment");
    result->hter = message->hter;
    result->flags = message->flags;
    for (qed_tag_kind kind = QED_MT_WORDS; kind < QED_TAG_KINDS; kind++)
        result->verdicts[kind] = verdicts_of(qed_tags_of(message, kind));
    return true;
}
