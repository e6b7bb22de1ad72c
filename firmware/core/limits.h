// What a chip's client must know of it.
#pragma once

enum { QED_CHIP_MAX_REQUEST_BYTES = 8 * 1024 };
