#include "host/jobs/draft.h"

#include "host/base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct qed_draft {
    const qed_output_format *format;
    char *folder, *record_path, *rows_path;
    int lock;
    bool is_ours;
    qed_record found;
    FILE *streams[QED_MAX_OUTPUT_FILES];
    qed_writer *writer;
};

static bool lock_folder(qed_draft *draft, GError **error)
{
    g_autofree char *path = g_build_filename(draft->folder, "lock", NULL);
    if ((mkdir(draft->folder, 0777) != 0 && errno != EEXIST) ||
        (draft->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)) < 0)
        return qed_fail_errno(error, "write in", draft->folder);
    // Some cluster file systems have no locks. A lock without a name is of a job that just ended.
    struct stat file;
    draft->is_ours = (flock(draft->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
                     fstat(draft->lock, &file) == 0 && file.st_nlink > 0;
    return draft->is_ours ||
           qed_fail(error, QED_ERROR_SYSTEM, "another process is writing %s", draft->folder);
}

static bool is_saved(const qed_draft *draft)
{
    return access(draft->record_path, F_OK) == 0 || errno != ENOENT;
}

qed_draft *qed_draft_open(const char *output, const qed_output_format *format, GError **error)
{
    g_autoptr(qed_draft) draft = g_new(qed_draft, 1);
    char *folder = g_strconcat(output, QED_DRAFT_SUFFIX, NULL);
    *draft = (qed_draft){.format = format,
                         .folder = folder,
                         .record_path = g_build_filename(folder, QED_DRAFT_RECORD, NULL),
                         .rows_path = g_build_filename(folder, "rows", NULL),
                         .lock = -1};
    if (!lock_folder(draft, error) ||
        (is_saved(draft) && !qed_record_load(&draft->found, draft->record_path, error)))
        return NULL;
    return g_steal_pointer(&draft);
}

void qed_draft_free(qed_draft *draft)
{
    if (!draft)
        return;
    qed_writer_free(draft->writer);
    for (int i = 0; i < QED_MAX_OUTPUT_FILES && draft->streams[i]; i++)
        (void)fclose(draft->streams[i]);
    const bool is_spent = draft->is_ours && !is_saved(draft);
    if (is_spent)
        qed_remove_files(draft->folder);
    if (draft->lock >= 0)
        close(draft->lock);
    if (is_spent)
        rmdir(draft->folder); // NFS keeps a removed file for as long as it is open
    qed_record_clear(&draft->found);
    g_free(draft->folder);
    g_free(draft->record_path);
    g_free(draft->rows_path);
    g_free(draft);
}

const char *qed_draft_folder(const qed_draft *draft)
{
    return draft->folder;
}

const qed_record *qed_draft_found(const qed_draft *draft)
{
    return draft->found.settings ? &draft->found : NULL;
}

static bool continue_file(qed_draft *draft, int index, GError **error)
{
    g_autofree char *path = qed_output_file(draft->format, draft->rows_path, index);
    const off_t saved = json_integer_value(json_array_get(draft->found.files, index));
    FILE *stream = draft->streams[index] = fopen(path, "ae");
    struct stat file;
    if (!stream || fstat(fileno(stream), &file) != 0)
        return qed_fail_errno(error, "write", path);
    if (file.st_size < saved)
        return qed_fail(error, QED_ERROR_INPUT, "%s has lost rows; remove %s to start again", path,
                        draft->folder);
    return ftruncate(fileno(stream), saved) == 0 || qed_fail_errno(error, "write", path);
}

qed_writer *qed_draft_continue(qed_draft *draft, GError **error)
{
    for (int i = 0; i < qed_count_output_files(draft->format); i++)
        if (!continue_file(draft, i, error))
            return NULL;
    return draft->writer = qed_writer_of_rows(draft->format, draft->streams, draft->folder);
}

bool qed_draft_save(qed_draft *draft, qed_record progress, GError **error)
{
    g_autoptr(json_t) sizes = json_array();
    for (int i = 0; i < qed_count_output_files(draft->format); i++) {
        FILE *stream = draft->streams[i];
        struct stat file;
        if (fflush(stream) != 0 || ferror(stream) || fsync(fileno(stream)) != 0 ||
            fstat(fileno(stream), &file) != 0)
            return qed_fail_errno(error, "write in", draft->folder);
        json_array_append_new(sizes, json_integer(file.st_size));
    }
    progress.files = sizes;
    return qed_record_save(&progress, draft->record_path, error);
}

bool qed_draft_copy(qed_draft *draft, qed_writer *to, GError **error)
{
    return qed_writer_flush(draft->writer, error) &&
           qed_writer_copy_rows(to, draft->rows_path, false, error);
}

void qed_draft_discard(qed_draft *draft)
{
    unlink(draft->record_path);
}
