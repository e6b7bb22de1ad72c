// Leaves part of a translation out.
#pragma once

#include "host/text/sentence.h"

// Drops a clause between punctuation marks of any script, or else a third to two thirds of the
// words. Returns NULL for a sentence that is too short.
qed_sentence *qed_drop_clause(const qed_sentence *sentence, GRand *random);
