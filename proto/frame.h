// A frame on a serial line: a header, a payload and a CRC-32, stuffed by COBS so that they hold no
// zero, between two zeros. Whatever the line has done to one frame, the next is found again.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    QED_FRAME_HEADER = 8,
    QED_FRAME_CHECKSUM = 4,
    QED_FRAME_PAYLOAD = 240, // at most, so that COBS always adds exactly one byte
    QED_FRAME_STUFFED = 1 + QED_FRAME_HEADER + QED_FRAME_PAYLOAD + QED_FRAME_CHECKSUM,
    QED_FRAME_BYTES = QED_FRAME_STUFFED + 2,
};

// link.c gives these their meaning.
typedef struct {
    uint8_t kind, flags, sequence, expected;
    uint32_t session;
    const uint8_t *payload;
    size_t size;
} qed_frame;

// Returns the number of bytes.
size_t qed_frame_write(const qed_frame *frame, uint8_t wire[QED_FRAME_BYTES]);

// Starts as zeros.
typedef struct {
    uint8_t bytes[QED_FRAME_STUFFED];
    size_t size; // one more than fits, if too many came
} qed_frame_reader;

typedef enum { QED_FRAME_PENDING, QED_FRAME_WHOLE, QED_FRAME_DAMAGED } qed_frame_progress;

// A whole frame's payload lasts until the next call.
qed_frame_progress qed_frame_read(qed_frame_reader *reader, uint8_t byte, qed_frame *frame);
