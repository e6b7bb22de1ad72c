// A request to score some segments, and the results from its reply.
#pragma once

#include "host/client/client.h"
#include "host/formats/segment.h"

// Makes an array of qed_result, for the two calls below.
GArray *qed_results_new(void);

// Asks for those of `results` whose segments have no problem. `settings` has no segments.
uint32_t qed_ask_scores(qed_client *client, const Qed__Score *settings, const GArray *results);
// Completes them. A segment that failed gets a problem.
bool qed_take_scores(const Qed__Reply *reply, GArray *results, GError **error);
