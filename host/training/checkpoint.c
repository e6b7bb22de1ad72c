#include "host/training/checkpoint.h"

#include "host/base/atomic_file.h"

// The tensor "progress". A float counts exactly only up to 2^24, so the step takes two.
enum { VERSION, STEP_HIGH, STEP_LOW, LOSS_SUM, LOSS_STEPS, FIELDS };
enum { FORMAT_VERSION = 1, STEP_BASE = 1 << 24, MARK_FIELDS = sizeof(qed_mark) / sizeof(float) };

bool qed_checkpoint_save(const char *path, const qed_progress *progress,
                         const qed_parameters *parameters, GError **error)
{
    const long high = progress->step / STEP_BASE, low = progress->step % STEP_BASE;
    const float fields[FIELDS] = {FORMAT_VERSION, (float)high, (float)low, progress->loss_sum,
                                  progress->loss_steps};
    g_autoptr(qed_tensors) tensors = qed_tensors_new();
    qed_tensors_put(tensors, "progress", (qed_shape){1, FIELDS}, fields, QED_STORE_F32);
    if (progress->marks->len > 0)
        qed_tensors_put(tensors, "marks", (qed_shape){progress->marks->len, MARK_FIELDS},
                        &g_array_index(progress->marks, float, 0), QED_STORE_F32);
    g_autoptr(qed_atomic_file) file = qed_atomic_file_open(path, error);
    return file && qed_parameters_save(parameters, tensors, error) &&
           qed_tensors_write(tensors, qed_atomic_file_stream(file), error) &&
           qed_atomic_file_commit(file, error);
}

qed_tensors *qed_checkpoint_open(const char *path, qed_progress *progress, GError **error)
{
    g_autoptr(qed_tensors) tensors = qed_tensors_new();
    float fields[FIELDS];
    if (!qed_tensors_add_file(tensors, path, error) ||
        !qed_tensors_read(tensors, "progress", (qed_shape){1, FIELDS}, fields, error))
        return NULL;
    if (fields[VERSION] != FORMAT_VERSION) {
        qed_fail(error, QED_ERROR_MODEL, "%s has format version %g, but this qed reads version %d",
                 path, fields[VERSION], FORMAT_VERSION);
        return NULL;
    }
    progress->step = (long)fields[STEP_HIGH] * STEP_BASE + (long)fields[STEP_LOW];
    progress->loss_sum = fields[LOSS_SUM];
    progress->loss_steps = fields[LOSS_STEPS];
    const qed_shape marks = {qed_tensors_shape(tensors, "marks").rows, MARK_FIELDS};
    g_array_set_size(progress->marks, (guint)marks.rows);
    if (marks.rows > 0 && !qed_tensors_read(tensors, "marks", marks,
                                            &g_array_index(progress->marks, float, 0), error))
        return NULL;
    return g_steal_pointer(&tensors);
}
