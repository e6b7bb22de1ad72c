// A fixed pair that every route scores before it is given work, and now and then after that. The
// right answer is the model's known one. Without that it is the one that most workers have given,
// or the earliest among equals.
#pragma once

#include "device/ops/backend.h"
#include "host/net/messages.h"
#include "host/scoring/known_answers.h"

typedef struct qed_probe qed_probe;

qed_probe *qed_probe_new(void);
void qed_probe_free(qed_probe *probe);

// `numbers` is one member's of qed_read_known_answers.
void qed_probe_expect(qed_probe *probe, GArray *numbers);

typedef enum {
    QED_PROBE_RIGHT,
    QED_PROBE_OVERRULES, // it is right, and so those who were right until now are not
    QED_PROBE_OUTVOTED,
    QED_PROBE_WRONG,        // by the known answer
    QED_PROBE_NEVER_FINITE, // nor was any before it, so the model may be at fault
} qed_probe_verdict;

// `witness` names the devices that gave the answer; each has one vote. The known answer counts only
// in a precision that keeps the `model` close to f32.
qed_probe_verdict qed_probe_judge(qed_probe *probe, const Qed__Result *answer, const char *witness,
                                  const qed_model *model, qed_precision precision);
