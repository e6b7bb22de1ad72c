#include "host/scoring/ensemble.h"

static void add_model(qed_ensemble *ensemble, const qed_model *model, const char *pair)
{
    g_ptr_array_extend(ensemble->members, model->members, NULL, NULL);
    if (ensemble->name->len > 0)
        g_string_append_c(ensemble->name, '+');
    g_string_append(ensemble->name, model->name);
    if (pair && model->pairs->len > 0 &&
        !g_ptr_array_find_with_equal_func(model->pairs, pair, g_str_equal, NULL))
        ensemble->flags |= QED_FLAG_UNTRAINED_PAIR;
}

bool qed_ensemble_init(qed_ensemble *ensemble, qed_model *const *models, size_t count,
                       const char *pair, GError **error)
{
    *ensemble = (qed_ensemble){.name = g_string_new(NULL), .members = g_ptr_array_new()};
    for (size_t m = 0; m < count; m++)
        add_model(ensemble, models[m], pair);
    for (int output = 0; output < QED_OUTPUTS; output++) {
        bool supplied = false;
        for (size_t m = 0; m < count; m++)
            supplied |= qed_model_supplies(models[m], output);
        if (!supplied)
            return qed_fail(
                error, QED_ERROR_MODEL,
                "%s has no member for the output '%s'; add a model that has one with -m",
                ensemble->name->str, qed_output_names[output]);
    }
    return true;
}

void qed_ensemble_clear(qed_ensemble *ensemble)
{
    if (!ensemble->name)
        return;
    g_string_free(ensemble->name, true);
    g_ptr_array_unref(ensemble->members);
}
