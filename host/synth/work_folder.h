// The folder in which a k-fold translation keeps its corpus and its progress.
#pragma once

#include "host/labels/label.h"

// Owns its strings, which are absolute paths.
typedef struct {
    char *path;
    char *src, *target; // the corpus as UTF-8
    unsigned folds;
} qed_work_folder;

// Makes the folder, or checks that it was made for the same corpus and number of folds.
bool qed_work_folder_open(qed_work_folder *folder, const char *path, unsigned folds,
                          const qed_label_job *corpus, GError **error);
void qed_work_folder_clear(qed_work_folder *folder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_work_folder, qed_work_folder_clear)

// A mark is a small file that records what a finished step was done with.
bool qed_has_mark(const char *path, const char *content);
