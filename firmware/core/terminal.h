// The client for a person at a plain serial terminal. It turns lines into requests, and their
// replies into text.
#pragma once

#include "firmware/core/editor.h"
#include "firmware/core/page.h"
#include "firmware/core/service.h"

// Starts as zeros.
typedef struct {
    qed_editor editor;
    qed_Offload rule;
    qed_Segment segment; // in the editor's text
    bool waiting;        // for a reply
    qed_text_page page;
    size_t shown;
} qed_terminal;

// Until an answer is on the screen, further keys wait on the line.
bool qed_terminal_takes_keys(const qed_terminal *terminal);
void qed_terminal_take(qed_terminal *terminal, qed_service *service, uint8_t key);
// Keys up to `last` were taken for frames, so the line that they leave unfinished is refused.
void qed_terminal_miss_keys(qed_terminal *terminal, qed_service *service, uint8_t last);
void qed_terminal_step(qed_terminal *terminal, qed_service *service);
