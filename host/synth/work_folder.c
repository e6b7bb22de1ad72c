#include "host/synth/work_folder.h"

#include "host/base/atomic_file.h"
#include "host/formats/lockstep.h"

#include <string.h>

enum { SIDES = 2 };

bool qed_has_mark(const char *path, const char *content)
{
    g_autofree char *found = NULL;
    return g_file_get_contents(path, &found, NULL, NULL) && strcmp(found, content) == 0;
}

// Returns a description of the corpus that changes whenever its folds would.
static char *copy_corpus(GPtrArray *files, qed_atomic_file *const *copies, unsigned folds,
                         GError **error)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    qed_line lines[SIDES];
    qed_read read;
    while ((read = qed_lockstep_read(files, lines, error)) == QED_READ_ROW) {
        for (int side = 0; side < SIDES; side++) {
            g_checksum_update(digest, (const guchar *)lines[side].text,
                              (gssize)lines[side].length + 1);
            (void)fprintf(qed_atomic_file_stream(copies[side]), "%s\n", lines[side].text);
        }
    }
    if (read == QED_READ_FAILED)
        return NULL;
    return g_strdup_printf("corpus %s\nfolds %u\n", g_checksum_get_string(digest), folds);
}

static bool is_empty(const char *path)
{
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    return entries && !g_dir_read_name(entries);
}

static bool store_corpus(const qed_work_folder *folder, GPtrArray *files, GError **error)
{
    g_autofree char *mark = g_build_filename(folder->path, "made-for", NULL);
    const bool resumed = g_file_test(mark, G_FILE_TEST_EXISTS);
    if (!resumed && !is_empty(folder->path))
        return qed_fail(error, QED_ERROR_USAGE, "%s holds other files; name a new work folder",
                        folder->path);
    g_autoptr(qed_atomic_file) src = qed_atomic_file_open(folder->src, error);
    g_autoptr(qed_atomic_file) target = src ? qed_atomic_file_open(folder->target, error) : NULL;
    g_autofree char *description =
        target ? copy_corpus(files, (qed_atomic_file *[]){src, target}, folder->folds, error)
               : NULL;
    if (!description)
        return false;
    if (resumed && !qed_has_mark(mark, description))
        return qed_fail(error, QED_ERROR_INPUT,
                        "%s was begun with another corpus or number of folds; remove it, or name "
                        "another work folder",
                        folder->path);
    return g_file_set_contents(mark, description, -1, error) &&
           qed_atomic_file_commit(src, error) && qed_atomic_file_commit(target, error);
}

bool qed_work_folder_open(qed_work_folder *folder, const char *path, unsigned folds,
                          const qed_label_job *corpus, GError **error)
{
    folder->path = g_canonicalize_filename(path, NULL);
    folder->src = g_build_filename(folder->path, "corpus.src", NULL);
    folder->target = g_build_filename(folder->path, "corpus.ref", NULL);
    folder->folds = folds;
    g_autoptr(GPtrArray) files = qed_lockstep_open(
        (const char *[]){corpus->src_path, corpus->pe_path}, SIDES, corpus->encoding, error);
    if (!files)
        return false;
    if (g_mkdir_with_parents(folder->path, 0777) != 0)
        return qed_fail_errno(error, "make", folder->path);
    return store_corpus(folder, files, error);
}

void qed_work_folder_clear(qed_work_folder *folder)
{
    g_free(folder->path);
    g_free(folder->src);
    g_free(folder->target);
}
