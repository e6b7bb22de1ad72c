#include "firmware/model/estimate.h"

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

static void find_cues(qed_chip_room *room, const qed_chip_result *result)
{
    const int words = room->counts[MT];
    float p_bad = 0;
    int unknown = 0;
    for (int i = 0; i < words; i++)
        p_bad += result->mt[i].p_bad;
    for (int row = 0; row < room->inputs.row_count; row++)
        unknown += qed_is_unknown(&room->inputs.rows[row]);
    room->cues[QED_CUE_ONE] = 1;
    room->cues[QED_CUE_HTER] = result->hter;
    room->cues[QED_CUE_SHORTNESS] = qed_chip_inverse_root((float)words);
    room->cues[QED_CUE_MEAN_P_BAD] = p_bad / (float)words;
    room->cues[QED_CUE_UNKNOWN_WORDS] = (float)unknown / (float)(words + room->counts[SRC]);
}

static void set_confidence(qed_chip_room *room, qed_chip_result *result)
{
    float doubt = 0;
    find_cues(room, result);
    for (int cue = 0; cue < QED_CUES; cue++)
        doubt += room->parts.header->doubt[cue] * room->cues[cue];
    result->confidence = qed_within_unit(1 - doubt);
    for (int side = 0; side < QED_SIDES; side++) {
        const qed_census census =
            qed_chip_take_census(&room->parts, room->words[side], room->counts[side]);
        if (census.undescribed > 0)
            result->confidence = 0;
        if (2 * census.undescribed > census.all)
            result->flags |= QED_CHIP_UNTRAINED_PAIR;
    }
}

void qed_chip_estimate(qed_chip_room *room, qed_chip_result *result)
{
    describe(room);
    qed_chip_run_network(&room->parts, &room->inputs, &room->network, result);
    set_confidence(room, result);
}
