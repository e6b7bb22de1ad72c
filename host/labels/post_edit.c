#include "host/labels/post_edit.h"

#include "host/labels/shifts.h"

#include <string.h>

enum { LONGEST_PIECE = 1000 };
static const int64_t EFFORT = 400000000; // for one line, however long

// Returns the ids of the MT words, followed by those of the post-edit. Case is ignored.
static uint32_t *number_words(const qed_sentence *mt, const qed_sentence *pe)
{
    g_autoptr(qed_sentence) lower_mt = qed_sentence_map(mt, g_unichar_tolower);
    g_autoptr(qed_sentence) lower_pe = qed_sentence_map(pe, g_unichar_tolower);
    g_autoptr(GHashTable) first_at = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = pe->count; i > 0; i--)
        g_hash_table_insert(first_at, (char *)lower_pe->words[i - 1], GUINT_TO_POINTER(i));

    uint32_t *ids = g_new(uint32_t, mt->count + pe->count + 1);
    for (unsigned i = 0; i < mt->count + pe->count; i++) {
        const char *word = i < mt->count ? lower_mt->words[i] : lower_pe->words[i - mt->count];
        const unsigned place = GPOINTER_TO_UINT(g_hash_table_lookup(first_at, word));
        ids[i] = place ? place - 1 : pe->count;
    }
    return ids;
}

// Tags know no shifts, and a word that differs only in case is BAD.
static void tag_path(const GByteArray *path, const qed_sentence *mt, const qed_sentence *pe,
                     bool *target_bad, bool *pe_changed)
{
    size_t j = 0, i = 0;
    for (guint step = 0; step < path->len; step++) {
        if (path->data[step] == QED_EDIT_MISSING) {
            target_bad[2 * j] = pe_changed[i++] = true;
        } else if (path->data[step] == QED_EDIT_SURPLUS) {
            target_bad[2 * j++ + 1] = true;
        } else {
            target_bad[2 * j + 1] = pe_changed[i] = strcmp(mt->words[j], pe->words[i]) != 0;
            j++;
            i++;
        }
    }
}

// Returns the piece's number of edits.
static int label_piece(const qed_sentence *whole_mt, const qed_sentence *whole_pe, unsigned index,
                       unsigned pieces, qed_edit_labels *labels)
{
    unsigned mt_start, pe_start;
    g_autoptr(qed_sentence) mt = qed_sentence_piece(whole_mt, index, pieces, &mt_start);
    g_autoptr(qed_sentence) pe = qed_sentence_piece(whole_pe, index, pieces, &pe_start);
    g_autofree uint32_t *ids = number_words(mt, pe);
    const qed_edit_pair pair = {ids, ids + mt->count, (int)mt->count, (int)pe->count};
    g_autoptr(GByteArray) path = g_byte_array_new();
    const int distance = qed_find_edit_path(&pair, path);
    tag_path(path, mt, pe, labels->target_bad + (size_t)2 * mt_start,
             labels->pe_changed + pe_start);
    // A shift is an edit itself, so it cannot improve on one.
    return distance <= 1 ? distance
                         : qed_count_ter_edits(&pair, EFFORT / pieces, &labels->approximate);
}

qed_edit_labels qed_label_edits(const qed_sentence *mt, const qed_sentence *pe)
{
    const unsigned pieces = qed_count_pieces(mt, pe, LONGEST_PIECE);
    qed_edit_labels labels = {
        .target_bad = g_new0(bool, 2 * mt->count + 1),
        .pe_changed = g_new0(bool, pe->count),
        .approximate = pieces > 1,
    };
    int edits = 0;
    for (unsigned i = 0; i < pieces; i++)
        edits += label_piece(mt, pe, i, pieces, &labels);
    labels.hter = MIN(1, (double)edits / MAX(pe->count, 1));
    return labels;
}

void qed_edit_labels_clear(qed_edit_labels *labels)
{
    g_free(labels->target_bad);
    g_free(labels->pe_changed);
    *labels = (qed_edit_labels){0};
}
