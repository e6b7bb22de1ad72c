#include "host/training/corpus.h"

#include "host/training/spool.h"

#include <math.h>

// In a record, the ids, readouts, targets and details follow this.
typedef struct {
    uint32_t set, line, tokens, readouts;
    float hter;
} header;

typedef struct {
    double sums[QED_OUTPUTS], counts[QED_OUTPUTS];
} totals;

struct qed_corpus {
    qed_windowing windowing;
    qed_splitter *splitter;
    qed_spool *spool;
    GChecksum *checksum;
    GPtrArray *sets;
    totals all;
    GArray *of_sets; // of totals
};

void qed_item_free(qed_item *item)
{
    qed_window_free(item->window);
    g_free(item->targets);
    g_free(item);
}

qed_corpus *qed_corpus_new(const qed_windowing *windowing, const char *scratch_folder,
                           GError **error)
{
    g_autoptr(qed_corpus) corpus = g_new0(qed_corpus, 1);
    corpus->windowing = *windowing;
    corpus->checksum = g_checksum_new(G_CHECKSUM_SHA256);
    corpus->sets = g_ptr_array_new_with_free_func(g_free);
    corpus->of_sets = g_array_new(false, true, sizeof(totals));
    corpus->splitter = qed_splitter_new(true, error);
    corpus->spool = corpus->splitter ? qed_spool_new(scratch_folder, error) : NULL;
    return corpus->spool ? g_steal_pointer(&corpus) : NULL;
}

void qed_corpus_free(qed_corpus *corpus)
{
    if (!corpus)
        return;
    qed_splitter_free(corpus->splitter);
    qed_spool_free(corpus->spool);
    g_checksum_free(corpus->checksum);
    g_ptr_array_unref(corpus->sets);
    g_array_unref(corpus->of_sets);
    g_free(corpus);
}

static float target(qed_corpus *corpus, int output, float label, float taught, float weight)
{
    const float blend = isnan(taught)  ? label
                        : isnan(label) ? taught
                                       : label + weight * (taught - label);
    totals *both[] = {&corpus->all, &g_array_index(corpus->of_sets, totals, corpus->sets->len - 1)};
    for (size_t i = 0; !isnan(blend) && i < G_N_ELEMENTS(both); i++) {
        both[i]->sums[output] += blend;
        both[i]->counts[output]++;
    }
    return blend;
}

static float tag_target(qed_corpus *corpus, const qed_readout *at, const qed_example *example,
                        qed_lesson lesson)
{
    const GByteArray *tags = example->tags[at->kind];
    const float taught =
        lesson.result
            ? g_array_index(lesson.result->verdicts[at->kind], qed_verdict, at->index).p_bad
            : NAN;
    return target(corpus, (int)at->kind, tags ? (float)tags->data[at->index] : NAN, taught,
                  lesson.weight);
}

static bool add_window(qed_corpus *corpus, const qed_window *window, const qed_example *example,
                       qed_lesson lesson, GError **error)
{
    const header head = {corpus->sets->len - 1, (uint32_t)example->line, window->ids->len,
                         window->readouts->len,
                         target(corpus, QED_HTER, example->hter,
                                lesson.result ? lesson.result->hter : NAN, lesson.weight)};
    g_autoptr(GString) record = g_string_new_len((const char *)&head, sizeof head);
    g_string_append_len(record, window->ids->data, (gssize)(head.tokens * sizeof(int32_t)));
    g_string_append_len(record, window->readouts->data,
                        (gssize)(head.readouts * sizeof(qed_readout)));
    for (unsigned i = 0; i < head.readouts; i++) {
        const float value =
            tag_target(corpus, &g_array_index(window->readouts, qed_readout, i), example, lesson);
        g_string_append_len(record, (const char *)&value, sizeof value);
    }
    g_string_append_len(record, (const char *)window->details->data, window->details->len);
    g_checksum_update(corpus->checksum, (const guchar *)record->str, (gssize)record->len);
    return qed_spool_add(corpus->spool, record->str, record->len, error);
}

bool qed_corpus_add(qed_corpus *corpus, const char *set, const qed_example *example,
                    qed_lesson lesson, GError **error)
{
    if (corpus->sets->len == 0 || !g_str_equal(corpus->sets->pdata[corpus->sets->len - 1], set))
        g_ptr_array_add(corpus->sets, g_strdup(set));
    g_array_set_size(corpus->of_sets, corpus->sets->len);
    g_autoptr(GArray) src_words = qed_split_words(corpus->splitter, example->src);
    g_autoptr(GArray) mt_words = qed_split_words(corpus->splitter, example->mt);
    if (src_words->len == 0 || mt_words->len == 0)
        return true;
    g_autoptr(GPtrArray) windows = qed_make_windows(
        &corpus->windowing,
        (qed_pair){{example->src, src_words}, {example->mt, mt_words}, example->annotations});
    for (unsigned i = 0; i < windows->len; i++)
        if (!add_window(corpus, windows->pdata[i], example, lesson, error))
            return false;
    return true;
}

size_t qed_corpus_count(const qed_corpus *corpus)
{
    return qed_spool_count(corpus->spool);
}

static double odds_of_bad(const totals *of)
{
    return (of->sums[QED_MT_WORDS] + 1) / (of->counts[QED_MT_WORDS] - of->sums[QED_MT_WORDS] + 1);
}

qed_item *qed_corpus_get(const qed_corpus *corpus, size_t index, GError **error)
{
    g_autofree header *head = qed_spool_get(corpus->spool, index, error);
    if (!head)
        return NULL;
    const int32_t *ids = (const int32_t *)(head + 1);
    const qed_readout *readouts = (const qed_readout *)(ids + head->tokens);
    qed_item *item = g_new(qed_item, 1);
    *item = (qed_item){index,
                       corpus->sets->pdata[head->set],
                       head->line,
                       qed_window_new(),
                       g_memdup2(readouts + head->readouts, sizeof(float) * head->readouts),
                       head->hter,
                       (float)(odds_of_bad(&corpus->all) /
                               odds_of_bad(&g_array_index(corpus->of_sets, totals, head->set)))};
    g_array_append_vals(item->window->ids, ids, head->tokens);
    g_array_append_vals(item->window->readouts, readouts, head->readouts);
    const guint8 *details =
        (const guint8 *)(readouts + head->readouts) + sizeof(float) * head->readouts;
    g_byte_array_append(
        item->window->details, details,
        (guint)(qed_spool_size(corpus->spool, index) - (details - (const guint8 *)head)));
    return item;
}

bool qed_corpus_has(const qed_corpus *corpus, int output)
{
    return corpus->all.counts[output] > 0;
}

double qed_corpus_mean(const qed_corpus *corpus, int output)
{
    const totals *all = &corpus->all;
    return qed_corpus_has(corpus, output) ? all->sums[output] / all->counts[output] : NAN;
}

char *qed_corpus_digest(const qed_corpus *corpus)
{
    g_autoptr(GChecksum) so_far = g_checksum_copy(corpus->checksum);
    return g_strdup(g_checksum_get_string(so_far));
}
