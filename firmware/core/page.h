// A reply in plain text, for a person at a terminal.
#pragma once

#include "proto/chip.pb.h"

// What does not fit is left out.
typedef struct {
    char *text;
    size_t capacity, size;
} qed_text_page;

void qed_page_put(qed_text_page *page, const char *text);
// `segment` is what a reply with scores is about.
void qed_page_put_reply(qed_text_page *page, const qed_FromChip *reply, const qed_Segment *segment);
