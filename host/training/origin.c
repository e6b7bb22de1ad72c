#include "host/training/origin.h"

#include "host/base/limits.h"
#include "host/models/ceqe_weights.h"
#include "host/models/ceqe_windows.h"
#include "host/models/store.h"
#include "host/training/studied_sets.h"

static bool start_afresh(qed_origin *origin, const qed_training *job, GError **error)
{
    const qed_recipe *recipe = &job->recipe;
    origin->model = qed_model_new("");
    qed_member *member = qed_model_add_member(origin->model);
    member->architecture = recipe->architecture;
    member->design = recipe->design;
    member->pooling = recipe->pooling;
    member->tensors = qed_tensors_new();
    if (recipe->architecture == QED_CEQE)
        return true;
    if (!(origin->pretrained = qed_open_named_encoder(job->encoder, error)))
        return false;
    const int layers = origin->pretrained->config.layers;
    const int mixed = recipe->mix > 0 ? MIN(recipe->mix, layers) : (layers + 1) / 2;
    qed_encoder_pin_copy(&member->encoder, &origin->pretrained->pin);
    member->template = g_strdup(QED_DEFAULT_TEMPLATE);
    g_array_set_size(member->layer_mix, layers + 1);
    for (int i = 0; i < mixed; i++)
        g_array_index(member->layer_mix, float, layers - i) = 1 / (float)mixed;
    return true;
}

bool qed_origin_open(qed_origin *origin, const qed_training *job, qed_recipe *recipe,
                     GError **error)
{
    if (!job->init)
        return start_afresh(origin, job, error);
    if (!(origin->model = qed_model_open(job->init, error)))
        return false;
    if (origin->model->members->len != 1)
        return qed_fail(error, QED_ERROR_MODEL, "--init takes a model of one member, but %s has %u",
                        job->init, origin->model->members->len);
    const qed_member *member = qed_first_member(origin->model);
    if (member->architecture != recipe->architecture)
        return qed_fail(error, QED_ERROR_USAGE, "%s is a %s model, not %s", job->init,
                        qed_architecture_names[member->architecture],
                        qed_architecture_names[recipe->architecture]);
    recipe->pooling = member->pooling;
    recipe->design = member->design;
    return member->architecture == QED_CEQE ||
           (origin->pretrained = qed_member_open_encoder(member, error));
}

bool qed_origin_prepare(qed_origin *origin, const qed_training *job, const qed_set_reading *reading,
                        GError **error)
{
    qed_member *member = qed_first_member(origin->model);
    if (origin->pretrained) {
        origin->windowing = qed_member_windowing(member, origin->pretrained);
        return true;
    }
    g_autoptr(qed_tables) kept = job->init ? qed_tables_read(member->tensors, error) : NULL;
    origin->study = qed_study_new();
    if ((job->init && !kept) ||
        !qed_study_sets(reading, (qed_studied_sets){job->train, job->pretrain, job->parallel},
                        origin->study, error))
        return false;
    const qed_study_plan plan = {job->recipe.vocabulary, (size_t)(job->recipe.table_size * QED_MIB),
                                 kept};
    const qed_tables *tables = qed_study_conclude(origin->study, plan, error);
    if (!tables)
        return false;
    qed_tables_put(tables, member->tensors);
    origin->windowing = qed_ceqe_windowing(tables, origin->study);
    return true;
}

void qed_origin_clear(qed_origin *origin)
{
    qed_study_free(origin->study);
    qed_pretrained_free(origin->pretrained);
    qed_model_free(origin->model);
}
