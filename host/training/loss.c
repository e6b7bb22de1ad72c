#include "host/training/loss.h"

#include "host/models/heads.h"

#include <string.h>

qed_objective qed_objective_for(const qed_recipe *recipe, const bool tasks[QED_OUTPUTS],
                                const GPtrArray *items)
{
    size_t counts[QED_OUTPUTS] = {0};
    for (unsigned i = 0; i < items->len; i++) {
        const qed_item *item = items->pdata[i];
        counts[QED_HTER] += !isnan(item->hter);
        for (unsigned r = 0; r < item->window->readouts->len; r++)
            counts[g_array_index(item->window->readouts, qed_readout, r).kind] +=
                !isnan(item->targets[r]);
    }
    qed_objective objective = {.bad_weight = (float)recipe->bad_weight,
                               .balance = (float)recipe->balance};
    for (int output = 0; output < QED_OUTPUTS; output++)
        if (tasks[output] && counts[output] > 0)
            objective.weights[output] =
                (float)((output == QED_HTER ? recipe->hter_weight : 1) / (double)counts[output]);
    return objective;
}

// log(1 + e^x), without overflow.
static double softplus(double x)
{
    return (x > 0 ? x : 0) + log1p(exp(-fabs(x)));
}

double qed_take_loss(const qed_objective *objective, const qed_item *item, float *tag_logits,
                     float *hter)
{
    const size_t size = sizeof(float[QED_TAG_KINDS]) * item->window->ids->len;
    g_autofree float *logits = g_memdup2(tag_logits, size);
    memset(tag_logits, 0, size);
    const float bad_weight = objective->bad_weight * powf(item->rarity, objective->balance);
    double loss = 0;
    for (unsigned r = 0; r < item->window->readouts->len; r++) {
        const qed_readout *readout = &g_array_index(item->window->readouts, qed_readout, r);
        if (isnan(item->targets[r]))
            continue;
        const float logit = qed_readout_logit(readout, logits),
                    weight = objective->weights[readout->kind];
        const float bad = bad_weight * item->targets[r], ok = 1 - item->targets[r];
        loss += weight * (bad * softplus(-logit) + ok * softplus(logit));
        const float slope = weight * (qed_probability(logit) * (bad + ok) - bad);
        for (size_t token = readout->first; token < readout->first + readout->count; token++)
            tag_logits[token * QED_TAG_KINDS + readout->kind] += slope / (float)readout->count;
    }
    const float miss = isnan(item->hter) ? 0 : *hter - item->hter;
    *hter = 2 * objective->weights[QED_HTER] * miss;
    return loss + objective->weights[QED_HTER] * miss * miss;
}
