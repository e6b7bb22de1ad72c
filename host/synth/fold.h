// One fold of a corpus, translated by the user's MT system after training on all the others.
#pragma once

#include "host/synth/work_folder.h"

// Shell commands. They learn their files from the environment, so no name is ever parsed as code.
typedef struct {
    const char *train; // NULL for a system that is already trained
    const char *translate;
} qed_mt_commands;

// Repeats of a source share their fold, so that no system has seen what it translates.
unsigned qed_fold_of(const char *source, unsigned folds);

// Does whichever steps have not been finished with these same commands. Returns the path of the
// translations, one for each source of the fold.
char *qed_translate_fold(const qed_work_folder *work, unsigned fold,
                         const qed_mt_commands *commands, const qed_observer *observer,
                         GError **error);
