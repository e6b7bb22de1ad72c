// A fixed pair that every route scores before it is given work, and now and then after that. The
// right answer is the one that most workers have given, or the earliest among equals.
#pragma once

#include "device/ops/backend.h"
#include "host/net/messages.h"

#define QED_PROBE_SRC "The old bridge was rebuilt after the flood of 1954."
#define QED_PROBE_MT "Die alte Brücke wurde vor dem Feuer 1945 gebaut."

typedef struct qed_probe qed_probe;

qed_probe *qed_probe_new(void);
void qed_probe_free(qed_probe *probe);

typedef enum {
    QED_PROBE_RIGHT,
    QED_PROBE_OVERRULES, // it is right, and so those who were right until now are not
    QED_PROBE_WRONG,
    QED_PROBE_NEVER_FINITE, // nor was any before it, so the model may be at fault
} qed_probe_verdict;

// `witness` names the devices that gave the answer; each has one vote.
qed_probe_verdict qed_probe_judge(qed_probe *probe, const Qed__Result *answer, const char *witness,
                                  qed_precision precision);
