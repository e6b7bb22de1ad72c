// The label files of the WMT shared tasks, line for line with the input.
#include "host/formats/out/format.h"

#include <math.h>

enum { HTER, TAGS, SOURCE_TAGS, FILES };

static void put_row(const qed_page *page, G_GNUC_UNUSED const char *model, const qed_result *result)
{
    qed_put_number(page->files[HTER], "%.6f", qed_is_scored(result) ? result->hter : NAN);
    qed_put_target_tags(page->files[TAGS], result);
    qed_put_source_tags(page->files[SOURCE_TAGS], result);
    for (int file = 0; file < FILES; file++)
        g_string_append_c(page->files[file], '\n');
}

const qed_output_format qed_wmt_output = {
    .name = "wmt",
    .suffixes = {[HTER] = ".hter", [TAGS] = ".tags", [SOURCE_TAGS] = ".source_tags"},
    .put_row = put_row,
};
