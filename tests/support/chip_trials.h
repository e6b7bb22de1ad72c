// Holds the chip's kernels to plain C. It is freestanding, so that boards run it too.
#pragma once

// Returns the name of a kernel that differs in some bit, or NULL.
const char *find_wrong_chip_kernel(void);
