#include "proto/frame.h"

#include "proto/crc32.h"

#include <string.h>

enum { KIND, FLAGS, SEQUENCE, EXPECTED, SESSION };

static void put_word(uint8_t *to, uint32_t word)
{
    for (int i = 0; i < 4; i++)
        to[i] = (uint8_t)(word >> 8 * i);
}

static uint32_t word_at(const uint8_t *from)
{
    return from[0] | from[1] << 8 | from[2] << 16 | (uint32_t)from[3] << 24;
}

// Each zero, of which `bytes` starts with one, becomes the distance to the next or to the end.
static void stuff(uint8_t *bytes, size_t size)
{
    for (size_t at = size, next = size; at-- > 0;)
        if (bytes[at] == 0) {
            bytes[at] = (uint8_t)(next - at);
            next = at;
        }
}

static bool unstuff(uint8_t *bytes, size_t size)
{
    size_t at = 0;
    while (at < size) {
        const size_t distance = bytes[at];
        bytes[at] = 0;
        at += distance;
    }
    return at == size;
}

size_t qed_frame_write(const qed_frame *frame, uint8_t wire[QED_FRAME_BYTES])
{
    uint8_t *body = wire + 2;
    body[KIND] = frame->kind;
    body[FLAGS] = frame->flags;
    body[SEQUENCE] = frame->sequence;
    body[EXPECTED] = frame->expected;
    put_word(body + SESSION, frame->session);
    if (frame->size > 0)
        memcpy(body + QED_FRAME_HEADER, frame->payload, frame->size);
    const size_t checked = QED_FRAME_HEADER + frame->size;
    put_word(body + checked, qed_crc32(body, checked));

    const size_t stuffed = 1 + checked + QED_FRAME_CHECKSUM;
    wire[0] = wire[1] = wire[1 + stuffed] = 0;
    stuff(wire + 1, stuffed);
    return stuffed + 2;
}

static bool parse(uint8_t *bytes, size_t size, qed_frame *frame)
{
    if (size < 1 + QED_FRAME_HEADER + QED_FRAME_CHECKSUM || size > QED_FRAME_STUFFED ||
        !unstuff(bytes, size))
        return false;
    const uint8_t *body = bytes + 1;
    const size_t checked = size - 1 - QED_FRAME_CHECKSUM;
    *frame = (qed_frame){
        .kind = body[KIND],
        .flags = body[FLAGS],
        .sequence = body[SEQUENCE],
        .expected = body[EXPECTED],
        .session = word_at(body + SESSION),
        .payload = body + QED_FRAME_HEADER,
        .size = checked - QED_FRAME_HEADER,
    };
    return word_at(body + checked) == qed_crc32(body, checked);
}

qed_frame_progress qed_frame_read(qed_frame_reader *reader, uint8_t byte, qed_frame *frame)
{
    const size_t size = reader->size;
    if (byte != 0) {
        if (size < QED_FRAME_STUFFED)
            reader->bytes[size] = byte;
        reader->size += size <= QED_FRAME_STUFFED;
        return QED_FRAME_PENDING;
    }
    reader->size = 0;
    return size == 0                           ? QED_FRAME_PENDING
           : parse(reader->bytes, size, frame) ? QED_FRAME_WHOLE
                                               : QED_FRAME_DAMAGED;
}
