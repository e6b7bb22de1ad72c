#include "host/scoring/compute.h"

#include "host/base/home.h"

qed_device *qed_open_device(const char *selector, const qed_observer *observer, GError **error)
{
    const qed_device_options options = {selector, qed_home(), observer ? observer->notice : NULL,
                                        observer ? observer->context : NULL};
    return qed_device_open(&options, error);
}

qed_backend *qed_compute_backend(qed_compute compute, qed_model_shape shape, GError **error)
{
    return (compute.precision_chosen ? qed_backend_choose : qed_backend_prefer)(
        compute.device, compute.precision, compute.gemm, shape, error);
}

char *qed_join_precisions(const qed_precision *precisions, size_t count)
{
    bool alike = true;
    for (size_t i = 1; i < count; i++)
        alike = alike && precisions[i] == precisions[0];
    GString *name = g_string_new(qed_precision_names[precisions[0]]);
    for (size_t i = 1; !alike && i < count; i++)
        g_string_append_printf(name, "+%s", qed_precision_names[precisions[i]]);
    return g_string_free(name, false);
}
