#include "host/synth/synth.h"

#include "host/synth/held_out.h"
#include "host/synth/k_fold.h"
#include "host/synth/names.h"
#include "host/synth/noise.h"

typedef enum { HELD_OUT, EMPTY, UNSUITABLE, REASONS } reason;

typedef struct {
    const qed_synth_job *job;
    GHashTable *held_out;
    GRand *random;
    size_t kept, dropped[REASONS], failures[QED_FAILURE_KINDS];
} synthesis;

int qed_count_mt_sources(const qed_synth_job *job)
{
    return !!job->labels.mt_path + !!job->commands.translate + !!job->filler;
}

static bool changes_names(const qed_synth_job *job)
{
    return job->failure_share > 0 && job->failure_kinds & 1U << QED_FAILURE_NAME;
}

static bool applies(reason why, const synthesis *run, const qed_triplet *triplet)
{
    if (why == HELD_OUT)
        return qed_is_held_out(run->held_out, triplet->text[QED_TRIPLET_SRC]);
    return why == EMPTY ? !triplet->src->count || !triplet->pe->count : !triplet->mt;
}

static void drop(synthesis *run, GPtrArray *block, reason why)
{
    guint kept = 0;
    for (guint i = 0; i < block->len; i++) {
        qed_triplet *triplet = g_steal_pointer(&block->pdata[i]);
        if (applies(why, run, triplet))
            qed_triplet_free(triplet);
        else
            block->pdata[kept++] = triplet;
    }
    run->dropped[why] += block->len - kept;
    g_ptr_array_set_size(block, (int)kept);
}

static void add_failures(synthesis *run, const GPtrArray *block)
{
    const qed_synth_job *job = run->job;
    g_autoptr(qed_names) names = changes_names(job) ? qed_names_new(block) : NULL;
    const qed_failure_stock stock = {run->random, block, names};
    for (guint i = 0; i < block->len; i++) {
        qed_triplet *triplet = block->pdata[i];
        if (g_rand_double(run->random) < job->failure_share)
            qed_make_failure(&stock, job->failure_kinds, triplet, run->failures);
        else if (qed_count_mt_sources(job) == 0)
            triplet->mt = qed_sentence_new(triplet->pe->words, triplet->pe->count);
    }
}

static bool add_noise(const synthesis *run, const GPtrArray *block, GError **error)
{
    g_autoptr(GPtrArray) untranslated = g_ptr_array_new();
    for (guint i = 0; i < block->len; i++)
        if (!((qed_triplet *)block->pdata[i])->mt)
            g_ptr_array_add(untranslated, block->pdata[i]);
    return qed_add_noise(untranslated, run->job->filler, run->random, run->job->labels.observer,
                         error);
}

static bool revise(void *context, GPtrArray *block, GError **error)
{
    synthesis *run = context;
    drop(run, block, EMPTY);
    drop(run, block, HELD_OUT);
    add_failures(run, block);
    if (run->job->filler && !add_noise(run, block, error))
        return false;
    drop(run, block, UNSUITABLE);
    run->kept += block->len;
    return true;
}

static void report(const synthesis *run)
{
    static const char *const reasons[REASONS] = {
        [HELD_OUT] = "have an excluded source",
        [EMPTY] = "have an empty side",
        [UNSUITABLE] = "suit none of the kinds of failure",
    };
    const qed_observer *observer = run->job->labels.observer;
    for (int why = 0; why < REASONS; why++)
        if (run->dropped[why] > 0)
            qed_report_notice(observer, "left out pairs that %s: %zu", reasons[why],
                              run->dropped[why]);
    g_autoptr(GString) failures = g_string_new(NULL);
    for (int kind = QED_FAILURE_KINDS - 1; kind >= 0; kind--)
        if (run->job->failure_share > 0 && run->job->failure_kinds & 1U << kind)
            g_string_append_printf(failures, "%s %s %zu",
                                   failures->len ? "," : "; failures:", qed_failure_name(kind),
                                   run->failures[kind]);
    qed_report_notice(observer, "triplets written: %zu%s", run->kept, failures->str);
}

static bool label_corpus(synthesis *run, qed_set_writer *output, const qed_label_job *corpus,
                         GError **error)
{
    const qed_reviser reviser = {revise, run, .needs_links = changes_names(run->job)};
    if (!qed_label_into(output, corpus, &reviser, error))
        return false;
    report(run);
    return true;
}

static bool translate_and_label(synthesis *run, qed_set_writer *output, GError **error)
{
    const qed_synth_job *job = run->job;
    g_auto(qed_work_folder) work = {0};
    if (!qed_work_folder_open(&work, job->work_path, job->folds, &job->labels, error) ||
        !qed_set_writer_spares(output, work.src, error))
        return false;
    g_autofree char *mt = qed_translate_corpus(&work, &job->commands, job->labels.observer, error);
    qed_label_job corpus = job->labels;
    corpus.src_path = work.src;
    corpus.mt_path = mt;
    corpus.pe_path = work.target;
    corpus.encoding = NULL;
    return mt && label_corpus(run, output, &corpus, error);
}

bool qed_check_synth_job(const qed_synth_job *job, GError **error)
{
    enum { MOST_FOLDS = 100 };
    const unsigned fewest_folds = job->commands.train ? 2 : 1;
    if (qed_count_mt_sources(job) > 1)
        return qed_fail(error, QED_ERROR_USAGE, "the MT can come from only one source");
    if (job->commands.train && !job->commands.translate)
        return qed_fail(error, QED_ERROR_USAGE, "a train command needs a translate command");
    if (job->commands.translate && (job->folds < fewest_folds || job->folds > MOST_FOLDS))
        return qed_fail(error, QED_ERROR_USAGE, "the number of folds must be from %u to %d",
                        fewest_folds, MOST_FOLDS);
    return (job->failure_share >= 0 && job->failure_share <= 1) ||
           qed_fail(error, QED_ERROR_USAGE, "the share of failures must be from 0 to 1");
}

bool qed_synth(const qed_synth_job *job, GError **error)
{
    g_autoptr(qed_set_writer) output =
        qed_check_synth_job(job, error) ? qed_label_open_output(&job->labels, error) : NULL;
    if (!output)
        return false;
    for (const char *const *path = job->exclude; path && *path; path++)
        if (!qed_set_writer_spares(output, *path, error))
            return false;
    g_autoptr(GHashTable) held_out = qed_read_held_out(job->exclude, job->labels.encoding, error);
    if (!held_out)
        return false;
    g_autoptr(GRand) random = g_rand_new_with_seed(job->seed);
    synthesis run = {job, held_out, .random = random};
    return job->commands.translate ? translate_and_label(&run, output, error)
                                   : label_corpus(&run, output, &job->labels, error);
}
