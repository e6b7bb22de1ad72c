#include "firmware/model/estimate.h"

#include "firmware/model/confidence.h"
#include "firmware/model/maths.h"

enum { SRC = QED_SOURCE_SIDE, MT = QED_TARGET_SIDE };

qed_chip_room *qed_chip_enter(const qed_chip_model *model, qed_chip_work *work)
{
    qed_chip_room *room = (qed_chip_room *)work;
    qed_image_lay_out(model->image, &room->parts);
    return room;
}

static void spell_out(qed_chip_room *room, int side)
{
    const qed_alphabet alphabet = qed_chip_alphabet(&room->parts);
    room->analysis.stems[side][0] = 0;
    for (int i = 0; i < room->counts[side]; i++) {
        const qed_chip_text word = room->words[side][i];
        room->analysis.forms[side][i] = qed_form_of(alphabet, word.bytes, word.size);
        room->analysis.stems[side][i + 1] = qed_stem_of(alphabet, word.bytes, word.size);
    }
}

static void describe(qed_chip_room *room)
{
    qed_analysis_room *a = &room->analysis;
    qed_chip_inputs *inputs = &room->inputs;
    qed_analysis pair = {{room->counts[SRC], room->counts[MT]},
                         {a->forms[SRC], a->forms[MT]},
                         {a->choices[SRC], a->choices[MT]},
                         inputs->links,
                         0};
    spell_out(room, SRC);
    spell_out(room, MT);
    qed_choose_partners(&room->parts.dictionary, (uint64_t *[]){a->stems[SRC], a->stems[MT]},
                        pair.counts, a->codes, pair.choices);
    pair.link_count = qed_join_directions(pair.choices, pair.counts, a->linked, pair.links);
    inputs->link_count = pair.link_count;
    inputs->mt_rows = pair.counts[MT] + 1;
    inputs->row_count = inputs->mt_rows + pair.counts[SRC];
    const qed_describing job = {
        .pair = &pair,
        .entries = room->parts.entries,
        .memory = qed_memory_of(&room->parts.ngrams),
        .log2 = qed_chip_log2,
        .notes = {a->notes[SRC], a->notes[MT]},
    };
    qed_describe_words(&job, (qed_word_input *[]){inputs->rows + inputs->mt_rows, inputs->rows});
}

void qed_chip_estimate(qed_chip_room *room, qed_chip_result *result)
{
    describe(room);
    qed_chip_run_network(&room->parts, &room->inputs, &room->network, result);
    qed_chip_set_confidence(room, result);
}
