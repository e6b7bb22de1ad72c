// Gets a number wrong.
#pragma once

#include "host/labels/triplet.h"

// Changes one digit of a number that stands once on each side, in the digits of any script.
// Returns NULL if the pair has none.
qed_sentence *qed_change_number(qed_triplet *triplet, GRand *random);
