#include "host/models/ceqe_design.h"

#include "device/ops/gru.h"

#define FIELD(name) #name, offsetof(qed_ceqe_design, name)

const qed_ceqe_setting qed_ceqe_settings[QED_CEQE_SETTINGS] = {
    {FIELD(embedding), 16, 256, 16},         {FIELD(affix_rows), 0, 1 << 18, 1},
    {FIELD(pos_embedding), 0, 128, 16},      {FIELD(filters), 0, 128, 16},
    {FIELD(units), 8, QED_GRU_MAX_UNITS, 4}, {FIELD(baseline_features), 0, 1, 1},
    {FIELD(own_features), 0, 1, 1},
};

bool qed_ceqe_design_check(const qed_ceqe_design *design, int code, GError **error)
{
    for (const qed_ceqe_setting *s = qed_ceqe_settings; s < qed_ceqe_settings + QED_CEQE_SETTINGS;
         s++) {
        const int value = G_STRUCT_MEMBER(int, design, s->offset);
        if (value < s->least || value > s->most)
            return qed_fail(error, code, "%s is %d, but must lie from %d to %d", s->name, value,
                            s->least, s->most);
        if (value % s->step != 0)
            return qed_fail(error, code, "%s must be a multiple of %d", s->name, s->step);
    }
    return true;
}
