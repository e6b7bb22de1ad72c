#include "host/synth/fold.h"

#include "host/base/atomic_file.h"
#include "host/formats/lockstep.h"
#include "host/synth/held_out.h"

#include <glib/gstdio.h>

enum { TRAIN_SRC, TRAIN_REF, INPUT, OUTPUT, MODEL, TRAINED, TRANSLATED, PATHS };

static const struct {
    const char *name, *variable;
} layout[PATHS] = {
    [TRAIN_SRC] = {"train.src", "QED_TRAIN_SRC"},
    [TRAIN_REF] = {"train.ref", "QED_TRAIN_REF"},
    [INPUT] = {"input", "QED_INPUT"},
    [OUTPUT] = {"output", "QED_OUTPUT"},
    [MODEL] = {"model", "QED_MODEL"},
    [TRAINED] = {"trained-with", NULL},
    [TRANSLATED] = {"translated-with", NULL},
};

typedef struct {
    const qed_work_folder *work;
    const qed_mt_commands *commands;
    const qed_observer *observer;
    unsigned index;
    GStrv paths;
    size_t inside, outside; // how many pairs the fold has, and the others
} fold_run;

unsigned qed_fold_of(const char *source, unsigned folds)
{
    // GLib's string hash is weak in its low bits; multiplying mixes them all into the high ones.
    g_autofree char *key = qed_sentence_key(source);
    const uint32_t mixed = g_str_hash(key) * 2654435761U;
    return (unsigned)((uint64_t)mixed * folds >> 32);
}

static void deal_pair(fold_run *run, const qed_line *pair, qed_atomic_file *const *parts)
{
    if (qed_fold_of(pair[0].text, run->work->folds) == run->index) {
        run->inside++;
        (void)fprintf(qed_atomic_file_stream(parts[INPUT]), "%s\n", pair[0].text);
    } else if (run->commands->train) {
        run->outside++;
        (void)fprintf(qed_atomic_file_stream(parts[TRAIN_SRC]), "%s\n", pair[0].text);
        (void)fprintf(qed_atomic_file_stream(parts[TRAIN_REF]), "%s\n", pair[1].text);
    }
}

static bool split_corpus(fold_run *run, GError **error)
{
    g_autoptr(GPtrArray) parts =
        g_ptr_array_new_with_free_func((GDestroyNotify)qed_atomic_file_free);
    for (int i = TRAIN_SRC; i <= INPUT; i++) {
        g_ptr_array_add(parts, qed_atomic_file_open(run->paths[i], error));
        if (!parts->pdata[i])
            return false;
    }
    g_autoptr(GPtrArray) corpus =
        qed_lockstep_open((const char *[]){run->work->src, run->work->target}, 2, NULL, error);
    qed_line pair[2];
    qed_read read = QED_READ_FAILED;
    while (corpus && (read = qed_lockstep_read(corpus, pair, error)) == QED_READ_ROW)
        deal_pair(run, pair, (qed_atomic_file **)parts->pdata);
    bool done = read == QED_READ_END;
    for (guint i = 0; done && i < parts->len; i++)
        done = qed_atomic_file_commit(parts->pdata[i], error);
    return done;
}

static bool run_command(const fold_run *run, const char *step, const char *command, GError **error)
{
    qed_report_notice(run->observer, "fold %u of %u: running the %s command", run->index + 1,
                      run->work->folds, step);
    g_autofree char *number = g_strdup_printf("%u", run->index + 1);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "QED_FOLD", number, true);
    for (int i = 0; layout[i].variable; i++)
        environment = g_environ_setenv(environment, layout[i].variable, run->paths[i], true);
    char *argv[] = {"/bin/sh", "-c", (char *)command, NULL};
    int status = 0;
    if (g_spawn_sync(NULL, argv, environment, G_SPAWN_DEFAULT, NULL, NULL, NULL, NULL, &status,
                     error) &&
        g_spawn_check_wait_status(status, error))
        return true;
    g_prefix_error(error, "the %s command failed: ", step);
    return false;
}

static bool train(const fold_run *run, GError **error)
{
    const char *command = run->commands->train;
    if (!command || qed_has_mark(run->paths[TRAINED], command))
        return true;
    if (run->outside == 0)
        return qed_fail(error, QED_ERROR_INPUT,
                        "the corpus has too few different sources to leave any for training");
    (void)g_remove(run->paths[TRAINED]);
    return run_command(run, "train", command, error) &&
           g_file_set_contents(run->paths[TRAINED], command, -1, error);
}

static bool check_translations(const fold_run *run, GError **error)
{
    if (!g_file_test(run->paths[OUTPUT], G_FILE_TEST_EXISTS))
        return qed_fail(error, QED_ERROR_INPUT,
                        "the translate command wrote nothing to \"$QED_OUTPUT\"");
    g_autoptr(GPtrArray) files =
        qed_lockstep_open((const char *[]){run->paths[INPUT], run->paths[OUTPUT]}, 2, NULL, error);
    qed_line lines[2];
    qed_read read = files ? QED_READ_ROW : QED_READ_FAILED;
    while (read == QED_READ_ROW)
        read = qed_lockstep_read(files, lines, error);
    return read == QED_READ_END;
}

static bool translate(fold_run *run, GError **error)
{
    if (g_mkdir_with_parents(run->paths[MODEL], 0777) != 0)
        return qed_fail_errno(error, "make", run->paths[MODEL]);
    (void)g_remove(run->paths[TRANSLATED]);
    (void)g_remove(run->paths[OUTPUT]);
    if (!split_corpus(run, error))
        return false;
    if (run->inside == 0)
        return g_file_set_contents(run->paths[OUTPUT], "", 0, error);
    return train(run, error) && run_command(run, "translate", run->commands->translate, error) &&
           check_translations(run, error);
}

static GStrv list_paths(const qed_work_folder *work, unsigned fold)
{
    GStrv paths = g_new0(char *, PATHS + 1);
    for (int i = 0; i < PATHS; i++)
        paths[i] = g_strdup_printf("%s/fold-%u/%s", work->path, fold + 1, layout[i].name);
    return paths;
}

char *qed_translate_fold(const qed_work_folder *work, unsigned fold,
                         const qed_mt_commands *commands, const qed_observer *observer,
                         GError **error)
{
    g_auto(GStrv) paths = list_paths(work, fold);
    fold_run run = {work, commands, observer, .index = fold, .paths = paths};
    g_autofree char *both = g_strdup_printf(
        "train: %s\ntranslate: %s\n", commands->train ? commands->train : "", commands->translate);
    if (qed_has_mark(paths[TRANSLATED], both) && check_translations(&run, NULL)) {
        qed_report_notice(observer, "fold %u of %u: already translated", fold + 1, work->folds);
        return g_strdup(paths[OUTPUT]);
    }
    if (!translate(&run, error) || !g_file_set_contents(paths[TRANSLATED], both, -1, error)) {
        g_prefix_error(error, "fold %u of %u: ", fold + 1, work->folds);
        return NULL;
    }
    // Each fold's training text is nearly the whole corpus again.
    (void)g_remove(paths[TRAIN_SRC]);
    (void)g_remove(paths[TRAIN_REF]);
    return g_strdup(paths[OUTPUT]);
}
