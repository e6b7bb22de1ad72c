#include "host/training/recipe.h"

#include "device/ops/low_rank.h"

qed_recipe qed_default_recipe(qed_tuning tuning)
{
    const bool frozen = tuning == QED_TUNE_NOTHING;
    return (qed_recipe){
        .tuning = tuning,
        .rank = 16,
        .epochs = frozen ? 8 : 3,
        .pretrain_epochs = 1,
        .batch = frozen ? 32 : 16,
        .rate = tuning == QED_TUNE_ALL ? 3e-5 : 3e-4,
        .head_rate = frozen ? 1e-3 : 3e-4,
        .warm_up = 0.06,
        .clip = 5,
        .dropout = frozen ? 0.1 : 0.05,
        .bad_weight = 1,
        .hter_weight = 5,
        .pooling = QED_POOL_MEAN,
        .patience = 5,
        .dev_pairs = 4000,
        .seed = 1,
    };
}

qed_recipe qed_paper_recipe(void)
{
    qed_recipe recipe = qed_default_recipe(QED_TUNE_ALL);
    recipe.epochs = 5;
    recipe.pretrain_epochs = 2;
    recipe.batch = 8;
    recipe.rate = recipe.head_rate = 5e-6;
    recipe.dropout = 0.1;
    recipe.bad_weight = 3;
    recipe.hter_weight = 1;
    recipe.mix = 1;
    recipe.pooling = QED_POOL_FIRST;
    recipe.per_task = true;
    return recipe;
}

typedef struct {
    const char *name;
    double value, least, most;
} number;

enum { NUMBERS = 16 };

static void list_numbers(const qed_recipe *r, number numbers[NUMBERS])
{
    const number all[NUMBERS] = {
        {"rank", r->rank, QED_RANK_STEP, 256},
        {"epochs", r->epochs, 1e-6, 1000},
        {"pretrain-epochs", r->pretrain_epochs, 1e-6, 1000},
        {"batch", r->batch, 1, 65536},
        {"rate", r->rate, 0, 1e30},
        {"head-rate", r->head_rate, 0, 1e30},
        {"warm-up", r->warm_up, 0, 1},
        {"clip", r->clip, 1e-6, 1e30},
        {"dropout", r->dropout, 0, 0.9},
        {"bad-weight", r->bad_weight, 0.01, 100},
        {"hter-weight", r->hter_weight, 0, 1000},
        {"mix", r->mix, 0, 256},
        {"eval-every", r->eval_every, 0, G_MAXINT},
        {"patience", r->patience, 1, G_MAXINT},
        {"dev-pairs", r->dev_pairs, 2, G_MAXINT},
        {"seed", r->seed, 0, G_MAXINT},
    };
    for (int i = 0; i < NUMBERS; i++)
        numbers[i] = all[i];
}

bool qed_recipe_check(const qed_recipe *recipe, GError **error)
{
    number numbers[NUMBERS];
    list_numbers(recipe, numbers);
    for (const number *n = numbers; n < numbers + NUMBERS; n++)
        if (!(n->value >= n->least && n->value <= n->most))
            return qed_fail(error, QED_ERROR_USAGE, "--%s is %g, but must lie from %g to %g",
                            n->name, n->value, n->least, n->most);
    return recipe->rank % QED_RANK_STEP == 0 ||
           qed_fail(error, QED_ERROR_USAGE, "--rank must be a multiple of %d", QED_RANK_STEP);
}

char *qed_recipe_describe(const qed_recipe *recipe)
{
    number numbers[NUMBERS];
    list_numbers(recipe, numbers);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "tuning %d pooling %d", recipe->tuning, recipe->pooling);
    for (const number *n = numbers; n < numbers + NUMBERS; n++)
        g_string_append_printf(text, " %s %.17g", n->name, n->value);
    return g_string_free(text, false);
}
