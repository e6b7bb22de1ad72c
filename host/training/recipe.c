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

qed_recipe qed_default_ceqe_recipe(void)
{
    qed_recipe recipe = qed_default_recipe(QED_TUNE_ALL);
    recipe.architecture = QED_CEQE;
    recipe.epochs = 4;
    recipe.batch = 36;
    recipe.rate = 6e-4;
    recipe.head_rate = 1.5e-3;
    recipe.dropout = 0.3;
    recipe.hter_weight = 1;
    recipe.metric = QED_BY_F1_MULT;
    recipe.design = (qed_ceqe_design){.embedding = 64,
                                      .affix_rows = 16384,
                                      .pos_embedding = 32,
                                      .filters = 64,
                                      .units = 200,
                                      .baseline_features = true,
                                      .own_features = true};
    recipe.vocabulary = 50000;
    recipe.table_size = 32;
    return recipe;
}

qed_recipe qed_paper_ceqe_recipe(void)
{
    qed_recipe recipe = qed_default_ceqe_recipe();
    recipe.epochs = 20;
    recipe.batch = 8;
    recipe.rate = 3e-4; // at the paper's 1e-3 the layers stop learning
    recipe.head_rate = 1e-3;
    recipe.warm_up = 0;
    recipe.decay = 0.75;
    recipe.bad_weight = 3;
    recipe.design.affix_rows = 0;
    recipe.design.own_features = false;
    return recipe;
}

qed_recipe qed_chip_ceqe_recipe(void)
{
    qed_recipe recipe = qed_default_ceqe_recipe();
    recipe.rate = recipe.head_rate = 3e-3;
    recipe.epochs = 6;
    recipe.metric = QED_BY_MCC;
    recipe.design.embedding = recipe.design.filters = 16;
    recipe.design.units = 32;
    recipe.design.pos_embedding = 0;
    recipe.design.affix_rows = 2048;
    recipe.vocabulary = 2800;
    recipe.table_size = 0.16;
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

static bool check_numbers(const number *numbers, size_t count, GError **error)
{
    for (const number *n = numbers; n < numbers + count; n++)
        if (!(n->value >= n->least && n->value <= n->most))
            return qed_fail(error, QED_ERROR_USAGE, "--%s is %g, but must lie from %g to %g",
                            n->name, n->value, n->least, n->most);
    return true;
}

bool qed_recipe_check(const qed_recipe *recipe, GError **error)
{
    number numbers[NUMBERS];
    list_numbers(recipe, numbers);
    const number shares[] = {{"decay", recipe->decay, 0, 1}, {"balance", recipe->balance, 0, 1}};
    const number of_ceqe[] = {{"vocabulary", recipe->vocabulary, 16, QED_MOST_ROWS},
                              {"table-size", recipe->table_size, 0, 1024}};
    if (!check_numbers(numbers, NUMBERS, error) ||
        !check_numbers(shares, G_N_ELEMENTS(shares), error))
        return false;
    if (recipe->architecture == QED_CEQE)
        return check_numbers(of_ceqe, G_N_ELEMENTS(of_ceqe), error) &&
               qed_ceqe_design_check(&recipe->design, QED_ERROR_USAGE, error);
    return recipe->rank % QED_RANK_STEP == 0 ||
           qed_fail(error, QED_ERROR_USAGE, "--rank must be a multiple of %d", QED_RANK_STEP);
}

// A checkpoint is found by this text, so a setting that is not in use adds nothing to it.
char *qed_recipe_describe(const qed_recipe *recipe)
{
    number numbers[NUMBERS];
    list_numbers(recipe, numbers);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "tuning %d pooling %d", recipe->tuning, recipe->pooling);
    for (const number *n = numbers; n < numbers + NUMBERS; n++)
        g_string_append_printf(text, " %s %.17g", n->name, n->value);
    if (recipe->decay > 0 || recipe->metric != QED_BY_MCC)
        g_string_append_printf(text, " decay %.17g metric %d", recipe->decay, recipe->metric);
    if (recipe->balance > 0)
        g_string_append_printf(text, " balance %.17g", recipe->balance);
    for (size_t i = 0; recipe->architecture == QED_CEQE && i < QED_CEQE_SETTINGS; i++)
        g_string_append_printf(text, " %d",
                               G_STRUCT_MEMBER(int, &recipe->design, qed_ceqe_settings[i].offset));
    return g_string_free(text, false);
}
