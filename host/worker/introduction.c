#include "host/worker/introduction.h"

#include "host/scoring/engine.h"

#include <unistd.h>

static Qed__Offer *make_offer(qed_arena *arena, qed_compute compute, qed_precision precision)
{
    const qed_device_info *info = qed_device_describe(compute.device);
    g_autoptr(qed_backend) backend = qed_backend_new(compute.device, precision, false, info->isa);
    Qed__Offer *offer = qed_arena_array(arena, Qed__Offer, 1);
    qed__offer__init(offer);
    offer->precision = (char *)qed_precision_names[precision];
    offer->gain = qed_precision_gain(info, compute.gemm, precision);
    offer->weight_bytes = sizeof(uint32_t) / backend->per_lane;
    return offer;
}

static bool is_offered(qed_compute compute, qed_precision precision)
{
    return compute.precision_chosen ? precision == compute.precision
                                    : precision == QED_F32 || compute.gemm != QED_GEMM_CLBLAST;
}

Qed__Hello *qed_introduce(qed_arena *arena, qed_compute compute, uint64_t memory, qed_gauge *gauge)
{
    const qed_device_info *info = qed_device_describe(compute.device);
    Qed__Hello *hello = qed_arena_array(arena, Qed__Hello, 1);
    qed__hello__init(hello);
    hello->host = (char *)g_get_host_name();
    hello->pid = getpid();
    hello->device_index = info->index;
    hello->device = info->name;
    hello->compute_units = info->compute_units;
    hello->memory = memory ? MIN(memory, info->memory) : info->memory;
    hello->gflops = qed_gauge_gflops(gauge);
    hello->batch_tokens = qed_batch_tokens(info);
    hello->offers = qed_arena_array(arena, Qed__Offer *, QED_PRECISIONS);
    for (qed_precision each = QED_F32; each < QED_PRECISIONS; each++)
        if (is_offered(compute, each))
            hello->offers[hello->n_offers++] = make_offer(arena, compute, each);
    return hello;
}
