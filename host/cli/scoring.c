#include "host/cli/scoring.h"

#include "host/cli/annotation_options.h"
#include "host/client/remote_scorer.h"
#include "host/daemon/team.h"
#include "host/models/manifest.h"
#include "host/models/store.h"

struct qed_scoring {
    char *default_models[2];
    GPtrArray *models;
    qed_scorer *local;
    qed_team *team;
    qed_remote_scorer *remote;
    qed_chip_scorer *chip;
};

void qed_scoring_options_clear(qed_scoring_options *options)
{
    g_strfreev(options->models);
    qed_compute_options_clear(&options->compute);
    g_free(options->partition);
    g_free(options->server);
    qed_key_options_clear(&options->keys);
}

// A daemon has its own default.
static char **models_here(qed_scoring *scoring, const qed_scoring_options *options)
{
    if (options->models)
        return options->models;
    scoring->default_models[0] = (char *)qed_default_model(qed_console());
    return scoring->default_models;
}

static bool start_local(qed_scoring *scoring, qed_scoring_options *options, qed_scorer_options job,
                        GError **error)
{
    if (!qed_compute_open(&options->compute, error) ||
        !(scoring->models = qed_models_open(models_here(scoring, options), error)) ||
        !qed_check_annotations(options->input, job.pretokenized, scoring->models, error))
        return false;
    job.compute = options->compute.compute;
    scoring->local =
        qed_scorer_new((qed_model **)scoring->models->pdata, scoring->models->len, &job, error);
    return scoring->local != NULL;
}

static bool start_team(qed_scoring *scoring, const qed_scoring_options *options, bool force_cut,
                       qed_remote_options *remote, GError **error)
{
    remote->models = models_here(scoring, options);
    const qed_team_options team = {remote->models, options->compute.devices,
                                   options->compute.compute, force_cut, qed_log()};
    if (!(scoring->team = qed_team_start(&team, error)))
        return false;
    remote->daemon = qed_team_address(scoring->team);
    return true;
}

static bool find_server(const qed_scoring_options *options, qed_remote_options *remote,
                        GError **error)
{
    const qed_compute_options *compute = &options->compute;
    if (compute->devices || compute->gemm || options->partition)
        return qed_fail(error, QED_ERROR_USAGE,
                        "with --server, the daemon chooses --device, --gemm and --partition");
    remote->models = options->models;
    if (compute->compute.precision_chosen)
        remote->precision = qed_precision_names[compute->compute.precision];
    return qed_find_daemon(options->server, options->keys.key, options->keys.server_key,
                           &remote->daemon, error);
}

static bool start(qed_scoring *scoring, qed_scoring_options *options, qed_scorer_options job,
                  GError **error)
{
    bool force_cut = false;
    if (!qed_compute_check(&options->compute, error) ||
        !qed_parse_partition(options->partition, &force_cut, error) ||
        !qed_check_seconds("--wait", options->wait, 0, error))
        return false;
    const bool several = options->compute.devices && options->compute.devices[1];
    if (!options->server && (options->keys.key || options->keys.server_key))
        return qed_fail(error, QED_ERROR_USAGE, "keys are for --server ADDR");
    if (!options->server && !several)
        return force_cut ? qed_fail(error, QED_ERROR_USAGE,
                                    "--partition layers needs more than one --device")
                         : start_local(scoring, options, job, error);
    if (qed_has_annotations(options->input))
        return qed_fail(error, QED_ERROR_USAGE,
                        "files of alignments, POS or features need a local run on one --device");
    qed_remote_options remote = {
        .patience = options->wait,
        .pair = job.pair,
        .pretokenized = job.pretokenized,
        .flag_failures = options->input->flag_bad_rows,
        .one_version = options->one_version,
        .deliver = job.deliver,
        .context = job.context,
        .observer = qed_console(),
    };
    return (options->server ? find_server(options, &remote, error)
                            : start_team(scoring, options, force_cut, &remote, error)) &&
           (scoring->remote = qed_remote_scorer_new(&remote, error));
}

static qed_chip_scorer *start_chip(const qed_scoring_options *options, qed_scorer_options job)
{
    return qed_chip_scorer_new(&(qed_chip_scorer_options){
        .client = options->chip,
        .offload = options->offload,
        .pair = job.pair,
        .pretokenized = job.pretokenized,
        .flag_failures = options->input->flag_bad_rows,
        .deliver = job.deliver,
        .context = job.context,
        .observer = qed_console(),
    });
}

qed_scoring *qed_scoring_start(qed_scoring_options *options, qed_scorer_options job, GError **error)
{
    g_autoptr(qed_scoring) scoring = g_new0(qed_scoring, 1);
    if (options->chip)
        scoring->chip = start_chip(options, job);
    return scoring->chip || start(scoring, options, job, error) ? g_steal_pointer(&scoring) : NULL;
}

void qed_scoring_free(qed_scoring *scoring)
{
    qed_remote_scorer_free(scoring->remote);
    qed_chip_scorer_free(scoring->chip);
    qed_team_free(scoring->team);
    qed_scorer_free(scoring->local);
    if (scoring->models)
        g_ptr_array_unref(scoring->models);
    g_free(scoring);
}

const char *qed_scoring_name(const qed_scoring *scoring)
{
    return scoring->local  ? qed_scorer_name(scoring->local)
           : scoring->chip ? qed_chip_scorer_name(scoring->chip)
                           : qed_remote_scorer_name(scoring->remote);
}

char *qed_scoring_fingerprint(const qed_scoring *scoring)
{
    if (!scoring->local)
        return g_strdup(qed_remote_scorer_fingerprint(scoring->remote));
    GString *all = g_string_new(NULL);
    for (unsigned i = 0; i < scoring->models->len; i++) {
        g_autofree char *one = qed_model_fingerprint(scoring->models->pdata[i]);
        g_string_append_printf(all, "%s%s", i ? "+" : "", one);
    }
    return g_string_free(all, false);
}

char *qed_scoring_precision(const qed_scoring *scoring)
{
    return scoring->local ? qed_scorer_precision(scoring->local)
                          : g_strdup(qed_remote_scorer_precision(scoring->remote));
}

bool qed_scoring_add(qed_scoring *scoring, qed_segment *segment, GError **error)
{
    return scoring->local  ? qed_scorer_add(scoring->local, segment, error)
           : scoring->chip ? qed_chip_scorer_add(scoring->chip, segment, error)
                           : qed_remote_scorer_add(scoring->remote, segment, error);
}

bool qed_scoring_flush(qed_scoring *scoring, GError **error)
{
    return scoring->local ? qed_scorer_flush(scoring->local, error)
                          : scoring->chip || qed_remote_scorer_flush(scoring->remote, error);
}
