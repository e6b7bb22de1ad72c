#include "device/ops/backend.h"

#include "device/internal.h"
#include "device/ops/self_check.h"

const char *const qed_precision_names[QED_PRECISIONS] = {"f32", "bf16", "int8"};
const char *const qed_gemm_names[QED_GEMMS] = {"auto", "clblast", "own"};

static int gain_on(qed_isa isa, qed_precision precision)
{
    if (precision == QED_F32)
        return 0;
    if (precision == QED_BF16)
        return isa == QED_ISA_AVX512_BF16 ? 1 : -1;
    return isa == QED_ISA_PORTABLE ? -1 : 2;
}

int qed_precision_gain(const qed_device_info *info, qed_gemm gemm, qed_precision precision)
{
    return gain_on(gemm == QED_GEMM_CLBLAST ? QED_ISA_PORTABLE : info->isa, precision);
}

qed_precision qed_fastest_precision(const qed_device_info *info, qed_gemm gemm,
                                    const bool allowed[QED_PRECISIONS])
{
    qed_precision best = QED_F32;
    for (qed_precision each = QED_BF16; each < QED_PRECISIONS; each++)
        if (allowed[each] &&
            qed_precision_gain(info, gemm, each) > qed_precision_gain(info, gemm, best))
            best = each;
    return best;
}

qed_backend *qed_backend_new(qed_device *device, qed_precision precision, bool clblast, qed_isa isa)
{
    const qed_isa_traits *traits = qed_isa_describe(isa);
    const int per_lane[QED_PRECISIONS] = {1, 2, traits->has_byte_dot ? 4 : 2};
    g_autofree char *name = g_ascii_strup(qed_precision_names[precision], -1);
    qed_backend *backend = g_new(qed_backend, 1);
    *backend = (qed_backend){
        .device = device,
        .precision = precision,
        .clblast = clblast,
        .isa = isa,
        .per_lane = per_lane[precision],
        .defines = g_strdup_printf("-D%s -DPER_LANE=%d -DSTRIP=%d %s%s", name, per_lane[precision],
                                   clblast ? 1 : traits->strip, traits->defines,
                                   clblast ? " -DFROM_PRODUCT" : ""),
    };
    return backend;
}

qed_backend *qed_backend_own(const qed_backend *backend)
{
    return qed_backend_new(backend->device, backend->precision, false, backend->isa);
}

const char *qed_backend_name(const qed_backend *backend)
{
    return backend->clblast ? "CLBlast" : qed_isa_describe(backend->isa)->name;
}

void qed_backend_free(qed_backend *backend)
{
    if (!backend)
        return;
    qed_buffer_free(backend->product);
    g_free(backend->defines);
    g_free(backend);
}

// Returns the backend if it computes correctly. If not, `cause` says why and the device goes on.
static qed_backend *try_path(qed_device *device, qed_precision precision, bool clblast, qed_isa isa,
                             qed_model_shape shape, GError **cause)
{
    if (*cause)
        qed_device_notice(device, "%s; taking a slower path", (*cause)->message);
    g_clear_error(cause);
    g_autoptr(qed_backend) backend = qed_backend_new(device, precision, clblast, isa);
    if (qed_self_check(backend, shape, cause))
        return g_steal_pointer(&backend);
    g_clear_error(&device->failure);
    return NULL;
}

qed_backend *qed_backend_choose(qed_device *device, qed_precision precision, qed_gemm gemm,
                                qed_model_shape shape, GError **error)
{
    if (!qed_device_wait(device, error))
        return NULL;
    if (gemm == QED_GEMM_CLBLAST && precision != QED_F32) {
        qed_device_fail(error, QED_DEVICE_UNSUPPORTED,
                        "CLBlast has no %s product; use --precision f32 or --gemm own",
                        qed_precision_names[precision]);
        return NULL;
    }
    // Our tiles are shaped for a CPU's registers. Elsewhere CLBlast's tuned kernels come first.
    const bool clblast_first = gemm == QED_GEMM_AUTO && device->info->kind != QED_CPU;
    g_autoptr(GError) cause = NULL;
    qed_backend *backend = NULL;
    if (gemm == QED_GEMM_CLBLAST || (clblast_first && precision == QED_F32))
        backend = try_path(device, precision, true, device->info->isa, shape, &cause);
    for (int isa = (int)device->info->isa; isa >= 0 && !backend && gemm != QED_GEMM_CLBLAST; isa--)
        if (qed_host_has_isa((qed_isa)isa))
            backend = try_path(device, precision, false, (qed_isa)isa, shape, &cause);
    if (!backend)
        g_propagate_error(error, g_steal_pointer(&cause));
    return backend;
}

qed_backend *qed_backend_prefer(qed_device *device, qed_precision precision, qed_gemm gemm,
                                qed_model_shape shape, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(qed_backend) fast =
        precision == QED_F32 ? NULL : qed_backend_choose(device, precision, gemm, shape, &cause);
    if (fast && gain_on(fast->isa, precision) > 0)
        return g_steal_pointer(&fast);
    if (cause)
        qed_device_notice(device, "%s; taking f32", cause->message);
    return qed_backend_choose(device, QED_F32, gemm, shape, error);
}
