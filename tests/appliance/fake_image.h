#pragma once

#include "host/serial/owner.h"
#include "tests/appliance/failing_flash.h"
#include "tests/appliance/fake_model.h"

// The steps of failing_flash.h that an update with such an image takes.
enum { UPDATE_STEPS = ERASE_STEPS + sizeof(fake_image) + sizeof(qed_seal) };

GBytes *make_fake_image(const char *name, float hter, bool fails_self_test);
// Also writes the key to `path`.
qed_owner *make_owner(const char *path);
