#include "host/synth/anchor.h"

#include "host/align/links.h"

qed_sentence *qed_replace_anchor(qed_triplet *triplet, qed_anchor anchor, const char *const *words,
                                 unsigned count)
{
    if (triplet->links) {
        // The rest of the sentence is unchanged, so its links would mark nothing.
        g_array_set_size(triplet->links, 0);
        for (unsigned target = anchor.start; target < anchor.end; target++) {
            const qed_link link = {.src = anchor.src, .target = target};
            g_array_append_val(triplet->links, link);
        }
    }
    return qed_sentence_splice(triplet->pe, anchor.start, anchor.end, words, count);
}
