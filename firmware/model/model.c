#include "firmware/model/model.h"

#include "firmware/model/estimate.h"
#include "firmware/model/inputs/empty_sides.h"

enum { SRC = QED_SOURCE_SIDE, MT = QED_TARGET_SIDE };

const char *qed_chip_status_text(qed_chip_status status)
{
    static const char *const texts[] = {
        [QED_CHIP_OK] = "ok",
        [QED_CHIP_NOT_AN_IMAGE] = "it is not a chip image",
        [QED_CHIP_WRONG_VERSION] = "the image is in another version of the format",
        [QED_CHIP_DAMAGED] = "the image is damaged",
        [QED_CHIP_SELF_TEST_FAILED] = "the image fails its self-test",
        [QED_CHIP_INVALID_TEXT] = "the text is not valid UTF-8, or has a NUL",
        [QED_CHIP_TOO_LONG] = "the segment is too long for the chip",
    };
    return (size_t)status < sizeof texts / sizeof *texts ? texts[status] : "unknown status";
}

static bool find_words(qed_chip_room *room, int side, qed_chip_text text, bool pretokenized,
                       qed_chip_word *words)
{
    if (text.size > QED_CHIP_MAX_TEXT_BYTES)
        return false;
    text.bytes = text.size > 0 ? text.bytes : "";
    const int count = pretokenized ? qed_chip_split_at_blanks(text, words)
                                   : qed_chip_split_raw(&room->parts, text, room->glyphs, words);
    if (count > QED_CHIP_MAX_WORDS)
        return false;
    room->counts[side] = count;
    for (int i = 0; i < count; i++)
        room->words[side][i] = (qed_chip_text){text.bytes + words[i].byte_start,
                                               (size_t)(words[i].byte_end - words[i].byte_start)};
    return true;
}

// Numbers and symbols rightly stay as they are, so a copy needs a letter.
static bool is_copy(const qed_chip_room *room)
{
    const qed_alphabet alphabet = qed_chip_alphabet(&room->parts);
    if (room->counts[SRC] != room->counts[MT])
        return false;
    for (int i = 0; i < room->counts[MT]; i++) {
        const qed_chip_text src = room->words[SRC][i], mt = room->words[MT][i];
        if (qed_form_of(alphabet, src.bytes, src.size).word !=
            qed_form_of(alphabet, mt.bytes, mt.size).word)
            return false;
    }
    return qed_chip_take_census(&room->parts, room->words[MT], room->counts[MT]).letters > 0;
}

static void judge_empty(qed_chip_result *result)
{
    const bool has_src = result->src_count > 0, has_mt = result->mt_count > 0;
    result->flags = (has_src ? 0 : QED_CHIP_EMPTY_SRC) | (has_mt ? 0 : QED_CHIP_EMPTY_MT);
    const qed_empty_verdict verdict = qed_judge_empty(has_src, has_mt);
    result->hter = verdict.hter;
    result->confidence = 1;
    for (int i = 0; i < result->src_count; i++)
        result->src[i] = (qed_chip_verdict){1, true};
    for (int i = 0; i < result->mt_count; i++)
        result->mt[i] = (qed_chip_verdict){1, true};
    for (int i = 0; i <= result->mt_count; i++)
        result->gaps[i] = (qed_chip_verdict){verdict.gaps_are_bad, verdict.gaps_are_bad};
}

qed_chip_status qed_chip_score(const qed_chip_model *model, const qed_chip_pair *pair,
                               qed_chip_work *work, qed_chip_result *result)
{
    if (!qed_chip_is_text(pair->src) || !qed_chip_is_text(pair->mt))
        return QED_CHIP_INVALID_TEXT;
    qed_chip_room *room = qed_chip_enter(model, work);
    if (!find_words(room, SRC, pair->src, pair->pretokenized, result->src_words) ||
        !find_words(room, MT, pair->mt, pair->pretokenized, result->mt_words))
        return QED_CHIP_TOO_LONG;
    result->src_count = (uint16_t)room->counts[SRC];
    result->mt_count = (uint16_t)room->counts[MT];
    result->flags = is_copy(room) ? QED_CHIP_COPIED : 0;
    if (result->src_count == 0 || result->mt_count == 0)
        judge_empty(result);
    else
        qed_chip_estimate(room, result);
    return QED_CHIP_OK;
}
