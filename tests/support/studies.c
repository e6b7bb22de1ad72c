#include "tests/support/studies.h"

#include "host/base/limits.h"
#include "tests/support/sentences.h"
#include "tests/support/support.h"

void study_pair(qed_study *study, const char *src, const char *translation, bool is_mt)
{
    g_autoptr(qed_sentence) src_words = sentence_of(src);
    g_autoptr(qed_sentence) words = sentence_of(translation);
    assert_true(qed_study_add(study, (qed_text){.words = src_words},
                              (qed_text){.words = words, .is_mt = is_mt}));
}

const qed_tables *conclude(qed_study *study)
{
    const qed_tables *tables =
        qed_study_conclude(study, (qed_study_plan){QED_MOST_ROWS, QED_MIB, NULL}, NULL);
    assert_non_null(tables);
    return tables;
}
