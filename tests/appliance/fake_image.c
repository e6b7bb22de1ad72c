#include "tests/appliance/fake_image.h"

#include "tests/support/support.h"

GBytes *make_fake_image(const char *name, float hter, bool fails_self_test)
{
    fake_image image = {FAKE_MAGIC, .hter = hter, .fails_self_test = fails_self_test};
    g_strlcpy(image.name, name, sizeof image.name);
    return g_bytes_new(&image, sizeof image);
}

qed_owner *make_owner(const char *path)
{
    assert_true(qed_make_owner_key(path, NULL));
    qed_owner *owner = qed_owner_read(path, NULL);
    assert_non_null(owner);
    return owner;
}
