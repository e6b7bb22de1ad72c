#include "firmware/core/page.h"

#include "firmware/core/messages.h"

#include <pb_decode.h>

static void put_slice(qed_text_page *page, qed_slice text)
{
    for (size_t i = 0; i < text.size && page->size < page->capacity; i++)
        page->text[page->size++] = (char)text.bytes[i];
}

void qed_page_put(qed_text_page *page, const char *text)
{
    put_slice(page, qed_slice_of(text));
}

// With zeros in front, up to `width`.
static void put_number(qed_text_page *page, uint32_t number, int width)
{
    uint8_t digits[10], *const end = digits + sizeof digits, *first = end;
    for (; number > 0 || end - first < width; number /= 10)
        *--first = (uint8_t)('0' + number % 10);
    put_slice(page, (qed_slice){first, end - first});
}

static void put_fraction(qed_text_page *page, float fraction)
{
    const uint32_t thousandths =
        fraction > 0 && fraction <= 1 ? (uint32_t)(fraction * 2000 + 1) / 2 : 0;
    put_number(page, thousandths / 1000, 1);
    qed_page_put(page, ".");
    put_number(page, thousandths % 1000, 3);
}

typedef struct {
    qed_slice rest;
    uint32_t offset; // in code points
} cursor;

static void put_up_to(qed_text_page *page, cursor *text, uint32_t offset)
{
    qed_slice *rest = &text->rest;
    size_t size = 0;
    for (; text->offset < offset && size < rest->size; text->offset++)
        do
            size++;
        while (size < rest->size && (rest->bytes[size] & 0xC0) == 0x80);
    put_slice(page, (qed_slice){rest->bytes, size});
    if (size > 0)
        *rest = (qed_slice){rest->bytes + size, rest->size - size};
}

static void put_if_bad(qed_text_page *page, const qed_Tags *tags, size_t index, const char *mark)
{
    if (index < tags->bad.size && tags->bad.bytes[index])
        qed_page_put(page, mark);
}

static void put_side(qed_text_page *page, qed_slice side, const qed_Tags *words,
                     const qed_Tags *gaps)
{
    cursor text = {side, 0};
    pb_istream_t spans = pb_istream_from_buffer(words->spans.bytes, words->spans.size);
    size_t index = 0;
    for (uint32_t start = 0, end = 0;
         pb_decode_varint32(&spans, &start) && pb_decode_varint32(&spans, &end); index++) {
        put_up_to(page, &text, start);
        put_if_bad(page, gaps, index, "^ ");
        put_if_bad(page, words, index, "[");
        put_up_to(page, &text, end);
        put_if_bad(page, words, index, "]");
    }
    put_up_to(page, &text, UINT32_MAX);
    put_if_bad(page, gaps, index, " ^");
    qed_page_put(page, "\r\n");
}

static void put_scores(qed_text_page *page, const qed_FromChip *reply, const qed_Segment *segment)
{
    const qed_Result *result = &reply->body.scores.results[0];
    qed_page_put(page, "HTER ");
    put_fraction(page, result->hter);
    qed_page_put(page, " from ");
    put_slice(page, reply->body.scores.model);
    qed_page_put(page, reply->maker == qed_Maker_MAKER_HOST ? " on the host" : " on the chip");
    if (reply->maker == qed_Maker_MAKER_CHIP_HOST_AWAY)
        qed_page_put(page, ", since the host is away");
    if (result->flags & qed_Flag_FLAG_COPIED)
        qed_page_put(page, "; the MT is a copy of the source");
    if (result->flags & qed_Flag_FLAG_UNTRAINED_PAIR)
        qed_page_put(page, "; it was not trained on these languages");
    qed_page_put(page, "\r\nsource  ");
    put_side(page, segment->src, &result->src_words, &(qed_Tags){0});
    qed_page_put(page, "MT      ");
    put_side(page, segment->mt, &result->mt_words, &result->gaps);
}

static void put_fact(qed_text_page *page, const char *name, qed_slice value)
{
    qed_page_put(page, name);
    qed_page_put(page, " ");
    put_slice(page, value);
    qed_page_put(page, "\r\n");
}

static void put_count(qed_text_page *page, const char *name, uint32_t count)
{
    char digits[10];
    qed_text_page number = {digits, sizeof digits, 0};
    put_number(&number, count, 1);
    put_fact(page, name, (qed_slice){(const uint8_t *)digits, number.size});
}

static void put_status(qed_text_page *page, const qed_ChipStatus *status)
{
    static const char *const hosts[] = {"away", "waiting", "ready", "hung"};
    static const char *const resets[] = {"power_on", "watchdog", "fault", "external"};
    put_fact(page, "board", status->board);
    put_fact(page, "model", status->model.size > 0 ? status->model : qed_slice_of("none"));
    put_count(page, "generation", status->generation);
    put_fact(page, "host", qed_slice_of(hosts[status->host]));
    put_fact(page, "last_reset", qed_slice_of(resets[status->last_reset]));
    put_count(page, "uptime_seconds", status->uptime_seconds);
#define PUT_COUNT(counts, storage, rule, type, name, tag) put_count(page, #name, (counts).name);
    qed_ChipCounts_FIELDLIST(PUT_COUNT, status->counts)
}

void qed_page_put_reply(qed_text_page *page, const qed_FromChip *reply, const qed_Segment *segment)
{
    if (reply->which_body == qed_FromChip_scores_tag)
        put_scores(page, reply, segment);
    else if (reply->which_body == qed_FromChip_status_tag)
        put_status(page, &reply->body.status);
    else
        put_fact(page, "refused:", reply->body.error.message);
}
