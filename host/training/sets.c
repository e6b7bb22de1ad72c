#include "host/training/sets.h"

#include "host/base/digest.h"
#include "host/labels/label.h"
#include "host/synth/held_out.h"

#include <string.h>

GArray *qed_examples_new(void)
{
    GArray *examples = g_array_new(false, false, sizeof(qed_example));
    g_array_set_clear_func(examples, (GDestroyNotify)qed_example_clear);
    return examples;
}

qed_segment qed_segment_of(const qed_example *example)
{
    return (qed_segment){.id = g_strdup_printf("%zu", example->line),
                         .src = g_strdup(example->src),
                         .mt = g_strdup(example->mt)};
}

static bool has_file(const char *prefix, const char *ending)
{
    g_autofree char *path = g_strconcat(prefix, ending, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

// Returns the prefix of the set's labels, which are made at its first reading if it has only
// post-edits.
static char *labelled(const qed_set_reading *reading, const char *prefix, GError **error)
{
    if (!has_file(prefix, ".pe") || has_file(prefix, ".tags") || has_file(prefix, ".hter"))
        return g_strdup(prefix);
    g_autofree char *name = qed_sha256(prefix, strlen(prefix));
    g_autofree char *made = g_build_filename(reading->scratch_folder, name, NULL);
    if (has_file(made, ".tags"))
        return g_steal_pointer(&made);
    g_autofree char *src = g_strconcat(prefix, ".src", NULL);
    g_autofree char *mt = g_strconcat(prefix, ".mt", NULL);
    g_autofree char *pe = g_strconcat(prefix, ".pe", NULL);
    qed_report_notice(reading->observer, "labelling %s from its post-edits", prefix);
    const qed_label_job job = {.src_path = src,
                               .mt_path = mt,
                               .pe_path = pe,
                               .prefix = made,
                               .encoding = reading->encoding,
                               .observer = reading->observer};
    return qed_label(&job, error) ? g_steal_pointer(&made) : NULL;
}

static bool read_set(const qed_set_reading *reading, const char *name, qed_wmt_use use,
                     qed_take_example *take, void *context, GError **error)
{
    g_autofree char *prefix = labelled(reading, name, error);
    if (!prefix)
        return false;
    const qed_wmt_options options = {use, g_str_equal(prefix, name) ? reading->encoding : NULL,
                                     reading->teachers != NULL};
    g_autoptr(qed_wmt_set) set = qed_wmt_set_open(prefix, options, error);
    const bool annotated = set && reading->annotated && !qed_wmt_set_is_raw(set);
    g_autoptr(qed_annotation_reader) notes =
        annotated ? qed_annotation_reader_of_set(prefix, options.encoding, error) : NULL;
    if (!set || (annotated && !notes))
        return false;
    for (;;) {
        g_auto(qed_example) example = {0};
        const qed_read read = qed_wmt_set_next(set, &example, error);
        if (read != QED_READ_ROW)
            return read == QED_READ_END && (!notes || qed_annotation_reader_finish(notes, error));
        if ((notes && !qed_annotation_reader_next(notes, example.src, example.mt,
                                                  &example.annotations, error)) ||
            !take(context, name, &example, error))
            return false;
    }
}

bool qed_read_sets(const qed_set_reading *reading, char *const *prefixes, qed_wmt_use use,
                   qed_take_example *take, void *context, GError **error)
{
    for (; *prefixes; prefixes++)
        if (!read_set(reading, *prefixes, use, take, context, error))
            return false;
    return true;
}

static bool keep_example(void *examples, G_GNUC_UNUSED const char *set, qed_example *example,
                         G_GNUC_UNUSED GError **error)
{
    g_array_append_vals(examples, example, 1);
    *example = (qed_example){0};
    return true;
}

GArray *qed_read_dev_sets(qed_set_reading *reading, char *const *prefixes, size_t most,
                          GError **error)
{
    g_autoptr(GArray) all = qed_examples_new();
    qed_set_reading untaught = *reading;
    untaught.teachers = NULL; // dev needs labels of its own
    if (!qed_read_sets(&untaught, prefixes, QED_WMT_TRAINING, keep_example, all, error))
        return NULL;
    GArray *sample = qed_examples_new();
    for (size_t i = 0; i < all->len; i++) {
        qed_example *example = &g_array_index(all, qed_example, i);
        g_hash_table_add(reading->dev_sources, qed_sentence_key(example->src));
        if (sample->len * (size_t)all->len <= i * most)
            keep_example(sample, NULL, example, NULL);
    }
    return sample;
}

typedef struct {
    const char *set;
    qed_example example;
} pupil;

typedef struct {
    const qed_set_reading *reading;
    qed_corpus *corpus;
    qed_scorer *teacher;
    GQueue waiting; // of pupil, for the teacher's results
    size_t read, dropped;
} intake;

static void pupil_free(void *old)
{
    qed_example_clear(&((pupil *)old)->example);
    g_free(old);
}

static bool take_lesson(void *context, const qed_result *result, GError **error)
{
    intake *in = context;
    pupil *next = g_queue_pop_head(&in->waiting);
    const bool added = qed_corpus_add(in->corpus, next->set, &next->example,
                                      (qed_lesson){result, in->reading->teacher_weight}, error);
    pupil_free(next);
    return added;
}

static bool take_for_training(void *context, const char *set, qed_example *example, GError **error)
{
    intake *in = context;
    qed_report_progress(in->reading->observer, "reading", -1, (double)++in->read, "pairs");
    if (qed_is_held_out(in->reading->dev_sources, example->src)) {
        in->dropped++;
        return true;
    }
    if (!in->teacher)
        return qed_corpus_add(in->corpus, set, example, (qed_lesson){0}, error);
    qed_segment segment = qed_segment_of(example);
    g_queue_push_tail(&in->waiting, g_memdup2(&(pupil){set, *example}, sizeof(pupil)));
    *example = (qed_example){0};
    return qed_scorer_add(in->teacher, &segment, error);
}

bool qed_read_training_sets(const qed_set_reading *reading, char *const *prefixes,
                            qed_corpus *corpus, GError **error)
{
    intake in = {.reading = reading, .corpus = corpus};
    const qed_scorer_options options = {.compute = reading->teacher_compute,
                                        .pretokenized = true,
                                        .deliver = take_lesson,
                                        .context = &in};
    const GPtrArray *models = reading->teachers;
    g_autoptr(qed_scorer) teacher =
        models ? qed_scorer_new((qed_model **)models->pdata, models->len, &options, error) : NULL;
    in.teacher = teacher;
    const bool done =
        (teacher || !models) &&
        qed_read_sets(reading, prefixes, QED_WMT_TRAINING, take_for_training, &in, error) &&
        (!teacher || qed_scorer_flush(teacher, error));
    g_queue_clear_full(&in.waiting, pupil_free);
    if (done && in.dropped > 0)
        qed_report_notice(reading->observer,
                          "dropped %zu of %zu training rows whose source is in dev", in.dropped,
                          in.read);
    return done && (qed_corpus_count(corpus) > 0 ||
                    qed_fail(error, QED_ERROR_INPUT, "%s leaves no pair to train on", prefixes[0]));
}
