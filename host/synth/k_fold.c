#include "host/synth/k_fold.h"

#include "host/base/atomic_file.h"
#include "host/formats/lockstep.h"

// `files` holds each fold's translations, and then the sources.
static bool interleave(const GPtrArray *files, unsigned folds, FILE *out, GError **error)
{
    qed_line line;
    qed_read read;
    while ((read = qed_lines_next(files->pdata[folds], &line, error)) == QED_READ_ROW) {
        qed_lines *translations = files->pdata[qed_fold_of(line.text, folds)];
        if (qed_lines_next(translations, &line, NULL) != QED_READ_ROW)
            return qed_fail(error, QED_ERROR_INPUT, "%s ends too early; remove it and run again",
                            qed_lines_name(translations));
        (void)fprintf(out, "%s\n", line.text);
    }
    return read == QED_READ_END;
}

char *qed_translate_corpus(const qed_work_folder *work, const qed_mt_commands *commands,
                           const qed_observer *observer, GError **error)
{
    g_auto(GStrv) paths = g_new0(char *, work->folds + 2);
    for (unsigned fold = 0; fold < work->folds; fold++) {
        paths[fold] = qed_translate_fold(work, fold, commands, observer, error);
        if (!paths[fold])
            return NULL;
    }
    paths[work->folds] = g_strdup(work->src);
    g_autofree char *path = g_build_filename(work->path, "corpus.mt", NULL);
    g_autoptr(GPtrArray) files =
        qed_lockstep_open((const char *const *)paths, work->folds + 1, NULL, error);
    g_autoptr(qed_atomic_file) out = files ? qed_atomic_file_open(path, error) : NULL;
    const bool done = out && interleave(files, work->folds, qed_atomic_file_stream(out), error) &&
                      qed_atomic_file_commit(out, error);
    return done ? g_steal_pointer(&path) : NULL;
}
