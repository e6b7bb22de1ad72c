#include "host/labels/triplet.h"

#include "host/align/links.h"

void qed_triplet_free(qed_triplet *triplet)
{
    if (!triplet)
        return;
    for (int part = 0; part < QED_TRIPLET_PARTS; part++)
        g_free(triplet->text[part]);
    g_free(triplet->src);
    g_free(triplet->mt);
    g_free(triplet->pe);
    if (triplet->links)
        g_array_unref(triplet->links);
    qed_edit_labels_clear(&triplet->labels);
    g_free(triplet->src_bad);
    g_free(triplet);
}

bool qed_triplet_parse(qed_triplet *triplet, qed_splitter *splitter, GError **error)
{
    char *const *text = triplet->text;
    triplet->src = qed_sentence_split(splitter, text[QED_TRIPLET_SRC]);
    triplet->pe = qed_sentence_split(splitter, text[QED_TRIPLET_PE]);
    if (text[QED_TRIPLET_MT])
        triplet->mt = qed_sentence_split(splitter, text[QED_TRIPLET_MT]);
    if (!text[QED_TRIPLET_LINKS])
        return true;
    triplet->links =
        qed_parse_links(text[QED_TRIPLET_LINKS], triplet->src->count, triplet->pe->count, error);
    return triplet->links != NULL;
}

void qed_triplet_label(qed_triplet *triplet)
{
    triplet->labels = qed_label_edits(triplet->mt, triplet->pe);
    if (!triplet->links)
        return;
    triplet->src_bad = g_new0(bool, triplet->src->count);
    for (guint i = 0; i < triplet->links->len; i++) {
        const qed_link link = g_array_index(triplet->links, qed_link, i);
        triplet->src_bad[link.src] |= triplet->labels.pe_changed[link.target];
    }
}
