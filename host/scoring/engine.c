#include "host/scoring/engine.h"

qed_engine *qed_engine_new(const qed_member *member, qed_compute compute, GError **error)
{
    if (member->architecture == QED_CHIP)
        return qed_chip_engine_new(member);
    return (member->architecture == QED_CEQE ? qed_ceqe_engine_new
                                             : qed_bering_engine_new)(member, compute, error);
}

void qed_engine_free(qed_engine *engine)
{
    if (engine)
        engine->free(engine);
}
