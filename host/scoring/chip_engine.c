// Runs a chip image with the firmware's own code, on the host's processor and not on the device.
#include "firmware/model/estimate.h"
#include "host/models/ceqe_windows.h"
#include "host/models/chip_image.h"
#include "host/scoring/engine.h"

#include <string.h>

enum { BATCH_ROWS = 2048 };

typedef struct {
    qed_engine engine;
    qed_chip_model model;
    qed_chip_work work;
} chip;

static void take_words(qed_chip_room *room, const qed_window *window)
{
    const char *word = (const char *)window->details->data;
    int side = QED_TARGET_SIDE;
    room->counts[QED_SOURCE_SIDE] = room->counts[QED_TARGET_SIDE] = 0;
    for (unsigned row = 0; row < window->ids->len; row++, word += strlen(word) + 1)
        if (*word)
            room->words[side][room->counts[side]++] = (qed_chip_text){word, strlen(word)};
        else
            side = QED_SOURCE_SIDE;
}

static void put_verdicts(float *rows, qed_tag_kind kind, const qed_chip_verdict *verdicts,
                         int count)
{
    for (int i = 0; i < count; i++)
        rows[i * QED_TAG_KINDS + kind] = verdicts[i].p_bad;
}

static bool start(qed_engine *engine, qed_batch *batch, const GPtrArray *windows,
                  G_GNUC_UNUSED GError **error)
{
    chip *c = (chip *)engine;
    qed_chip_room *room = qed_chip_enter(&c->model, &c->work);
    for (int i = 0; i < batch->count; i++) {
        qed_window *window = windows->pdata[i];
        qed_chip_result result = {0};
        take_words(room, window);
        qed_chip_estimate(room, &result);
        const int mt_words = room->counts[QED_TARGET_SIDE];
        float *rows = batch->tag_logits + qed_batch_logits_at(batch, i);
        put_verdicts(rows, QED_MT_WORDS, result.mt, mt_words);
        put_verdicts(rows, QED_GAPS, result.gaps, mt_words + 1);
        put_verdicts(rows + (size_t)(mt_words + 1) * QED_TAG_KINDS, QED_SRC_WORDS, result.src,
                     room->counts[QED_SOURCE_SIDE]);
        batch->hter[i] = result.hter;
        window->foreign = result.flags & QED_CHIP_UNTRAINED_PAIR;
    }
    return true;
}

static void release(qed_engine *engine)
{
    g_free(engine);
}

qed_engine *qed_chip_engine_new(const qed_member *member)
{
    chip *c = g_new0(chip, 1);
    c->model = qed_chip_image_open(member->image);
    c->engine = (qed_engine){.windowing = qed_ceqe_windowing(NULL, NULL),
                             .precision = QED_INT8,
                             .capacity = BATCH_ROWS,
                             .width = 1,
                             .gives_probabilities = true,
                             .start = start,
                             .free = release};
    return &c->engine;
}
