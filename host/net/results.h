// Segments and results, to and from their messages.
#pragma once

#include "host/formats/segment.h"
#include "host/net/messages.h"

// The message borrows the texts.
Qed__Segment *qed_segment_message(qed_arena *arena, const char *src, const char *mt);
// What is wrong with the texts, or NULL.
const char *qed_segment_fault(const Qed__Segment *message);
qed_segment qed_segment_from_message(const Qed__Segment *message);

Qed__Result *qed_result_message(qed_arena *arena, const qed_result *result);
const Qed__Tags *qed_tags_of(const Qed__Result *message, qed_tag_kind kind);
// Whether the message has a verdict for each of its words and gaps.
bool qed_is_whole_result(const Qed__Result *message);
// Completes a result that has its segment. Fails if the message does not fit the text.
bool qed_result_from_message(qed_result *result, const Qed__Result *message, GError **error);
