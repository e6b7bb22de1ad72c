#include "host/labels/label.h"

#include "host/align/aligner.h"
#include "host/base/work.h"
#include "host/labels/blocks.h"

enum { TRIPLETS_A_TASK = 128 };

typedef struct {
    const qed_label_job *job;
    const qed_reviser *reviser;
    qed_set_writer *output;
    GPtrArray *block;
    const qed_aligner *aligner;
    size_t written, approximate, first_approximate_line;
} labelling;

static bool parse_range(void *context, size_t start, size_t end, GError **error)
{
    const labelling *run = context;
    g_autoptr(qed_splitter) splitter = qed_splitter_new(run->job->pretokenized, error);
    for (size_t i = start; splitter && i < end; i++) {
        qed_triplet *triplet = run->block->pdata[i];
        if (!qed_triplet_parse(triplet, splitter, error)) {
            g_prefix_error(error, "%s:%zu: ", run->job->links_path, triplet->line);
            return false;
        }
    }
    return splitter != NULL;
}

static bool align_range(void *context, size_t start, size_t end, G_GNUC_UNUSED GError **error)
{
    const labelling *run = context;
    for (size_t i = start; i < end; i++) {
        qed_triplet *triplet = run->block->pdata[i];
        triplet->links = qed_align(run->aligner, triplet->src, triplet->pe);
    }
    return true;
}

static bool label_range(void *context, size_t start, size_t end, G_GNUC_UNUSED GError **error)
{
    const labelling *run = context;
    for (size_t i = start; i < end; i++)
        qed_triplet_label(run->block->pdata[i]);
    return true;
}

static bool share_block(labelling *run, qed_range_task *task, GError **error)
{
    return qed_share_work(task, run, run->block->len, TRIPLETS_A_TASK, run->job->threads, error);
}

// Each block trains its own aligner, which keeps memory bounded and yet learns its rare words.
static bool align_block(labelling *run, GError **error)
{
    const bool wanted = !run->job->no_source_tags || (run->reviser && run->reviser->needs_links);
    if (!wanted || run->job->links_path)
        return true;
    g_autoptr(qed_aligner) aligner = qed_aligner_new();
    for (guint i = 0; i < run->block->len; i++) {
        const qed_triplet *triplet = run->block->pdata[i];
        qed_aligner_add(aligner, triplet->src, triplet->pe);
    }
    qed_aligner_train(aligner, run->job->threads);
    run->aligner = aligner;
    return share_block(run, align_range, error);
}

static bool write_block(labelling *run, GError **error)
{
    for (guint i = 0; i < run->block->len; i++, run->written++) {
        const qed_triplet *triplet = run->block->pdata[i];
        if (triplet->labels.approximate && run->approximate++ == 0)
            run->first_approximate_line = triplet->line;
        if (!qed_set_writer_add(run->output, triplet, error))
            return false;
    }
    return true;
}

static bool label_block(labelling *run, GError **error)
{
    const qed_reviser *reviser = run->reviser;
    return share_block(run, parse_range, error) && align_block(run, error) &&
           (!reviser || reviser->revise(reviser->context, run->block, error)) &&
           share_block(run, label_range, error) && write_block(run, error);
}

static bool finish(const labelling *run, GError **error)
{
    const qed_label_job *job = run->job;
    if (run->written == 0)
        return qed_fail(error, QED_ERROR_INPUT, "there is nothing to label: %s",
                        run->reviser ? "no pair of the corpus is usable" : "the files are empty");
    if (run->approximate > 0)
        qed_report_notice(job->observer,
                          "labels are approximate for %zu very long or repetitive line%s, first "
                          "for line %zu",
                          run->approximate, run->approximate == 1 ? "" : "s",
                          run->first_approximate_line);
    return qed_set_writer_finish(run->output, error);
}

bool qed_label_into(qed_set_writer *output, const qed_label_job *job, const qed_reviser *reviser,
                    GError **error)
{
    const char *const paths[] = {job->src_path, job->mt_path, job->pe_path, job->links_path};
    g_autoptr(qed_blocks) blocks = qed_blocks_open(paths, job->encoding, error);
    if (!blocks)
        return false;
    labelling run = {.job = job, .reviser = reviser, .output = output};
    for (;;) {
        g_autoptr(GPtrArray) block = run.block = qed_blocks_next(blocks, error);
        if (block && block->len == 0)
            return finish(&run, error);
        if (!block || !label_block(&run, error))
            return false;
        qed_report_progress(job->observer, "labelling", qed_blocks_progress(blocks),
                            (double)run.written, "triplets");
    }
}

qed_set_writer *qed_label_open_output(const qed_label_job *job, GError **error)
{
    g_autoptr(qed_set_writer) output =
        qed_set_writer_open(job->prefix, !job->no_source_tags, error);
    const bool safe = output && qed_set_writer_spares(output, job->src_path, error) &&
                      qed_set_writer_spares(output, job->mt_path, error) &&
                      qed_set_writer_spares(output, job->pe_path, error) &&
                      qed_set_writer_spares(output, job->links_path, error);
    return safe ? g_steal_pointer(&output) : NULL;
}

bool qed_label(const qed_label_job *job, GError **error)
{
    g_autoptr(qed_set_writer) output = qed_label_open_output(job, error);
    return output && qed_label_into(output, job, NULL, error);
}
