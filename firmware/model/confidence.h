// How far a chip trusts its own result. model.h declares the thresholds that go with it.
#pragma once

#include "firmware/model/estimate.h"

// After the network has run. Also leaves the cues in the room, and flags a script that is unknown.
void qed_chip_set_confidence(qed_chip_room *room, qed_chip_result *result);
