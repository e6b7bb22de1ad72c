#include "host/cli/annotation_options.h"

#include "host/models/model.h"

bool qed_has_annotations(const qed_input *input)
{
    for (int i = 0; i < QED_ANNOTATION_FILES; i++)
        if (input->annotation_paths[i])
            return true;
    return false;
}

bool qed_check_annotations(const qed_input *input, bool pretokenized, const GPtrArray *models,
                           GError **error)
{
    if (!qed_has_annotations(input))
        return true;
    bool is_read = false;
    for (unsigned i = 0; i < models->len; i++)
        is_read |= qed_first_member(models->pdata[i])->architecture == QED_CEQE;
    const char *fault = !is_read        ? "are only for a CEQE model, such as -m " QED_OFFLINE_MODEL
                        : !pretokenized ? "count blank-separated words, so they need --pretokenized"
                        : input->flag_bad_rows ? "cannot go with --on-error flag"
                                               : NULL;
    return !fault || qed_fail(error, QED_ERROR_USAGE, "alignments, POS and features %s", fault);
}
