// The chip's end of the line to the host: heartbeats, and one offloaded request at a time.
#pragma once

#include "firmware/core/supervisor.h"
#include "proto/link.h"

enum { QED_OFFLOAD_PATIENCE_MS = 20000 };

typedef enum { QED_NOT_ASKED, QED_ASKED, QED_ANSWERED, QED_UNANSWERED } qed_errand;

// Starts as zeros.
typedef struct {
    qed_link_end link;
    qed_supervisor supervisor;
    qed_errand errand; // once answered, the reply is in `link.in`
    uint32_t asked_at, beaten_at;
} qed_host_line;

void qed_host_line_step(qed_host_line *line, uint32_t now);

bool qed_host_line_wants_beat(const qed_host_line *line, uint32_t now);
void qed_host_line_beat(qed_host_line *line, const qed_ChipStatus *status, uint32_t now);

// Fails at once if the host cannot score. Else both buffers are in use until the errand is ended.
bool qed_host_line_ask(qed_host_line *line, qed_slice request, uint8_t *reply, size_t capacity);
// Whether or not it was answered.
void qed_host_line_end_errand(qed_host_line *line);
