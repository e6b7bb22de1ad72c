// Translates a whole corpus, fold by fold, with systems that have not seen what they translate.
#pragma once

#include "host/synth/fold.h"

// Returns the path of the translations, line for line with the folder's corpus.
char *qed_translate_corpus(const qed_work_folder *work, const qed_mt_commands *commands,
                           const qed_observer *observer, GError **error);
