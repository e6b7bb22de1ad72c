// CEQE's tables, from blank-separated text.
#pragma once

#include "host/features/study.h"

void study_pair(qed_study *study, const char *src, const char *translation, bool is_mt);
// With room for everything.
const qed_tables *conclude(qed_study *study);
