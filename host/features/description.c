#include "host/features/description.h"

#include <math.h>

static void take_given_classes(const qed_tables *tables, const qed_sentence *tags,
                               qed_word_input *words)
{
    for (unsigned i = 0; tags && i < tags->count; i++) {
        const uint16_t class = qed_class_of_tag(tables, tags->words[i]);
        words[i].class = class ? class : words[i].class;
    }
}

qed_description qed_describe(const qed_tables *tables, qed_memory memory, const qed_sentence *src,
                             const qed_sentence *mt, const qed_annotations *given)
{
    static const qed_annotations none;
    given = given ? given : &none;
    g_auto(qed_analysis) found = qed_analyse(tables->aligner, src, mt);
    const qed_description made = {
        {g_new(qed_word_input, src->count), g_new(qed_word_input, mt->count + 1)},
        given->links ? g_array_ref(given->links)
                     : g_array_append_vals(g_array_new(false, false, sizeof(qed_link)), found.links,
                                           found.link_count)};
    qed_analysis pair = found;
    pair.links = (qed_link *)made.links->data;
    pair.link_count = (int)made.links->len;
    g_autofree qed_word_notes *src_notes = g_new(qed_word_notes, src->count + QED_OVERHANG);
    g_autofree qed_word_notes *mt_notes = g_new(qed_word_notes, mt->count + QED_OVERHANG);
    const qed_describing job = {
        .pair = &pair,
        .entries = qed_entries_of(tables),
        .memory = memory,
        .ngrams = tables->ngrams,
        .log2 = log2f,
        .baselines = given->baselines ? (const qed_baseline *)given->baselines->data : NULL,
        .notes = {src_notes, mt_notes},
    };
    qed_describe_words(&job, made.words);
    for (int side = 0; side < QED_SIDES; side++)
        take_given_classes(tables, given->pos[side], made.words[side]);
    return made;
}

void qed_description_clear(qed_description *description)
{
    for (int side = 0; side < QED_SIDES; side++)
        g_free(description->words[side]);
    g_array_unref(description->links);
}
