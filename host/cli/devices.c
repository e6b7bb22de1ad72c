#include "device/ops/backend.h"
#include "host/base/limits.h"
#include "host/cli/commands.h"

#include <stdio.h>

static const qed_usage usage = {
    .summary = "Lists every OpenCL device of every platform, and what qed can use on it.",
    .examples = "Examples:\n"
                "  qed devices\n"
                "  qed score pairs.tsv --device 1\n",
};

static void print_products(const qed_device_info *device)
{
    printf("   products   own (%s):", qed_isa_describe(device->isa)->name);
    for (qed_precision each = QED_F32; each < QED_PRECISIONS; each++)
        printf("%s %s%s", each == QED_F32 ? "" : ",", qed_precision_names[each],
               qed_precision_gain(device, QED_GEMM_OWN, each) < 0 ? " (emulated)" : "");
    printf("; clblast: f32\n");
}

static void print_device(const qed_device_info *device, bool is_default)
{
    printf("%-2u %s%s\n", device->index, device->name, is_default ? " (default)" : "");
    printf("   kind       %s, %u compute units\n", qed_device_kind_name(device->kind),
           device->compute_units);
    printf("   memory     %.0f MiB, at most %.0f MiB in one buffer\n",
           (double)device->memory / QED_MIB, (double)device->max_buffer / QED_MIB);
    printf("   platform   %s, driver %s\n", device->platform, device->driver);
    if (device->unusable)
        printf("   unusable   %s\n", device->unusable);
    else
        print_products(device);
}

bool qed_command_devices(int argc, char **argv, GError **error)
{
    if (!qed_parse_options(&usage, (GOptionEntry[]){{0}}, NULL, &argc, &argv, error))
        return false;
    g_autoptr(GArray) devices = qed_list_devices(error);
    if (!devices)
        return false;
    const qed_device_info *best = qed_choose_device(devices, NULL, NULL);
    for (unsigned i = 0; i < devices->len; i++)
        print_device(&g_array_index(devices, qed_device_info, i), best && best->index == i);
    return true;
}
