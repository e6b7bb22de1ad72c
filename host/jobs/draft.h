// The rows of a job so far, in a folder beside its output, where they outlast a kill or a power
// cut.
#pragma once

#include "host/formats/writer.h"
#include "host/jobs/record.h"

typedef struct qed_draft qed_draft;

// Makes the folder or takes it over, and keeps other processes out of it.
qed_draft *qed_draft_open(const char *output, const qed_output_format *format, GError **error);
// The folder stays only if something has been saved in it.
void qed_draft_free(qed_draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_draft, qed_draft_free)

const char *qed_draft_folder(const qed_draft *draft);
// What an earlier run saved, or NULL.
const qed_record *qed_draft_found(const qed_draft *draft);

// Drops what was written after the last save, and returns a writer that goes on from there. The
// draft owns it.
qed_writer *qed_draft_continue(qed_draft *draft, GError **error);
// Makes all that has been written last. `progress` needs no `files`.
bool qed_draft_save(qed_draft *draft, qed_record progress, GError **error);
bool qed_draft_copy(qed_draft *draft, qed_writer *to, GError **error);
// Forgets what has been saved.
void qed_draft_discard(qed_draft *draft);
