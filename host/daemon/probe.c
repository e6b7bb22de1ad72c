#include "host/daemon/probe.h"

#include "host/net/results.h"

#include <math.h>

enum { MOST_OPINIONS = 8, MOST_WITNESSES = 1024 };

typedef struct {
    GArray *numbers; // of float
    GHashTable *witnesses;
} opinion;

struct qed_probe {
    GArray *known; // or NULL
    opinion opinions[MOST_OPINIONS];
    int count, leader;
};

qed_probe *qed_probe_new(void)
{
    return g_new0(qed_probe, 1);
}

void qed_probe_free(qed_probe *probe)
{
    for (int i = 0; i < probe->count; i++) {
        g_array_unref(probe->opinions[i].numbers);
        g_hash_table_unref(probe->opinions[i].witnesses);
    }
    g_clear_pointer(&probe->known, g_array_unref);
    g_free(probe);
}

void qed_probe_expect(qed_probe *probe, GArray *numbers)
{
    probe->known = g_array_ref(numbers);
}

static GArray *numbers_of(const Qed__Result *answer)
{
    GArray *numbers = g_array_new(false, false, sizeof(float));
    g_array_append_vals(numbers, &answer->hter, 1);
    for (qed_tag_kind kind = QED_MT_WORDS; kind < QED_TAG_KINDS; kind++)
        g_array_append_vals(numbers, qed_tags_of(answer, kind)->p_bad,
                            qed_tags_of(answer, kind)->n_p_bad);
    return numbers;
}

// Unlike devices round differently. Nothing agrees with a number that is not finite.
static bool agree(const GArray *a, const GArray *b, qed_precision precision)
{
    const float mean_tolerance = precision == QED_F32 ? 1e-3F : 2e-2F;
    const float tolerance = 5 * mean_tolerance;
    float sum = 0;
    for (unsigned i = 0; i < MIN(a->len, b->len); i++) {
        const float difference = fabsf(g_array_index(a, float, i) - g_array_index(b, float, i));
        sum += difference <= tolerance ? difference : INFINITY;
    }
    return a->len == b->len && sum <= mean_tolerance * (float)a->len;
}

static int find_opinion(qed_probe *probe, GArray *numbers, qed_precision precision)
{
    if (probe->count > 0 && agree(probe->opinions[probe->leader].numbers, numbers, precision))
        return probe->leader;
    for (int i = 0; i < probe->count; i++)
        if (agree(probe->opinions[i].numbers, numbers, precision))
            return i;
    if (probe->count == MOST_OPINIONS || !agree(numbers, numbers, precision))
        return -1;
    probe->opinions[probe->count] = (opinion){
        g_array_ref(numbers), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return probe->count++;
}

static unsigned votes(const qed_probe *probe, int index)
{
    return g_hash_table_size(probe->opinions[index].witnesses);
}

qed_probe_verdict qed_probe_judge(qed_probe *probe, const Qed__Result *answer, const char *witness,
                                  const qed_model *model, qed_precision precision)
{
    g_autoptr(GArray) numbers = numbers_of(answer);
    if (probe->known && (precision == QED_F32 || qed_within_budget(&model->fidelity[precision])))
        return agree(probe->known, numbers, precision) ? QED_PROBE_RIGHT : QED_PROBE_WRONG;
    const int index = find_opinion(probe, numbers, precision);
    if (index < 0)
        return probe->count > 0 ? QED_PROBE_OUTVOTED : QED_PROBE_NEVER_FINITE;
    if (votes(probe, index) < MOST_WITNESSES)
        g_hash_table_add(probe->opinions[index].witnesses, g_strdup(witness));
    if (votes(probe, index) <= votes(probe, probe->leader))
        return index == probe->leader ? QED_PROBE_RIGHT : QED_PROBE_OUTVOTED;
    probe->leader = index;
    return QED_PROBE_OVERRULES;
}
