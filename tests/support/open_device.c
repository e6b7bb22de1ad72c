#include "tests/support/open_device.h"

#include "tests/support/support.h"

qed_device *open_device(const char *cache_folder)
{
    g_autoptr(GError) error = NULL;
    qed_device *device =
        qed_device_open(&(qed_device_options){.cache_folder = cache_folder}, &error);
    assert_no_error(error);
    return device;
}

void read_floats(qed_device *device, qed_buffer *buffer, float *values, size_t count)
{
    g_autoptr(GError) error = NULL;
    qed_buffer_read(device, buffer, values, sizeof *values * count);
    qed_device_wait(device, &error);
    assert_no_error(error);
}
