// Runs an encoder on sequences that are given as lines of blank-separated token ids.
#pragma once

#include "host/models/encoder.h"

// One batch of all the `lines`, on its way to the device.
qed_batch *upload_lines(qed_device *device, const qed_pretrained *pretrained, const char *lines);

// Returns floats [layers + 1][tokens][width]: the embeddings' output, then each layer's, in f32.
GArray *hidden_states(qed_device *device, const qed_pretrained *pretrained, const char *lines);
