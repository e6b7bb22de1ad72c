#include "host/align/links.h"

static bool parse_link(const char *pair, unsigned src_count, unsigned target_count, qed_link *link,
                       GError **error)
{
    g_auto(GStrv) ends = g_strsplit(pair, "-", 2);
    guint64 src, target;
    if (!ends[1] || !g_ascii_string_to_unsigned(ends[0], 10, 0, G_MAXUINT64, &src, NULL) ||
        !g_ascii_string_to_unsigned(ends[1], 10, 0, G_MAXUINT64, &target, NULL))
        return qed_fail(error, QED_ERROR_INPUT, "expected a link such as 0-2, found '%s'", pair);
    if (src >= src_count || target >= target_count)
        return qed_fail(error, QED_ERROR_INPUT,
                        "the link %s is out of range: the sentences have %u and %u words, which "
                        "count from 0",
                        pair, src_count, target_count);
    *link = (qed_link){.src = (uint32_t)src, .target = (uint32_t)target};
    return true;
}

static int by_source(const void *left, const void *right)
{
    const qed_link *a = left, *b = right;
    return a->src != b->src ? (a->src > b->src) - (a->src < b->src)
                            : (a->target > b->target) - (a->target < b->target);
}

GArray *qed_parse_links(const char *text, unsigned src_count, unsigned target_count, GError **error)
{
    g_autoptr(GArray) links = g_array_new(false, false, sizeof(qed_link));
    g_auto(GStrv) pairs = g_strsplit_set(text, " \t", -1);
    for (char **pair = pairs; *pair; pair++) {
        qed_link link;
        if (!**pair)
            continue;
        if (!parse_link(*pair, src_count, target_count, &link, error))
            return NULL;
        g_array_append_val(links, link);
    }
    g_array_sort(links, by_source);
    return g_steal_pointer(&links);
}
