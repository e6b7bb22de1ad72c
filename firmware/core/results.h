// A result of the chip's model as a message.
#pragma once

#include "firmware/model/model.h"
#include "proto/chip.pb.h"

// The lists of one Tags, as they go on the wire.
typedef struct {
    uint8_t spans[QED_CHIP_MAX_WORDS * 2 * 2]; // an offset takes two bytes at most
    float p_bad[QED_CHIP_MAX_WORDS + 1];
    uint8_t bad[QED_CHIP_MAX_WORDS + 1];
} qed_packed_tags;

typedef struct {
    qed_packed_tags mt, gaps, src;
} qed_packed_result;

// The message points into `packed`.
qed_Result qed_pack_result(const qed_chip_result *result, qed_packed_result *packed);
