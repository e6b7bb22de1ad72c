#include "host/synth/noise.h"

#include "host/labels/triplet.h"

#include <string.h>

enum { BATCH = 256, LONGEST_RUN = 3, FARTHEST_MOVE = 6 };

typedef enum { KEEP, SUBSTITUTE, DELETE, INSERT, MOVE } edit;

// Of the HTER in the seven MLQE-PE training sets, pooled.
static const double HTER_DECILES[] = {0, 0, 0.06, 0.16, 0.25, 0.35, 0.45, 0.56, 0.67, 0.8, 1};

static int draw_edit_count(unsigned words, GRand *random)
{
    const double place = g_rand_double(random) * 10;
    const double *decile = &HTER_DECILES[(int)place];
    const double hter = decile[0] + (place - (int)place) * (decile[1] - decile[0]);
    return (int)(hter * words + g_rand_double(random));
}

static edit draw_edit(GRand *random)
{
    static const edit tenths[] = {SUBSTITUTE, SUBSTITUTE, SUBSTITUTE, SUBSTITUTE, SUBSTITUTE,
                                  SUBSTITUTE, DELETE,     DELETE,     INSERT,     MOVE};
    return tenths[g_rand_int_range(random, 0, G_N_ELEMENTS(tenths))];
}

// Returns what happens at each word. Errors come in short runs, as they do in MT.
static edit *plan_edits(unsigned words, GRand *random)
{
    edit *plan = g_new0(edit, words);
    for (int left = draw_edit_count(words, random); left > 0;) {
        const edit kind = draw_edit(random);
        const int run = kind == MOVE ? 1 : g_rand_int_range(random, 1, MIN(left, LONGEST_RUN) + 1);
        unsigned at = g_rand_int_range(random, 0, (int)words);
        for (int i = 0; i < run && at < words && plan[at] == KEEP; i++, left--)
            plan[at++] = kind;
    }
    return plan;
}

static void move_slot(qed_cloze *cloze, unsigned from, GRand *random)
{
    const int step = g_rand_boolean(random) ? 1 : -1;
    int at = (int)from;
    for (int left = g_rand_int_range(random, 1, FARTHEST_MOVE + 1);
         left > 0 && at + step >= 0 && at + step < (int)cloze->count; left--, at += step) {
        const qed_slot moved = cloze->slots[at];
        cloze->slots[at] = cloze->slots[at + step];
        cloze->slots[at + step] = moved;
    }
}

static qed_cloze make_cloze(const qed_triplet *triplet, GRand *random)
{
    const qed_sentence *pe = triplet->pe;
    g_autofree edit *plan = plan_edits(pe->count, random);
    g_autoptr(GArray) to_move = g_array_new(false, false, sizeof(unsigned));
    qed_cloze cloze = {triplet->src, g_new0(qed_slot, (size_t)2 * pe->count), 0};
    for (unsigned i = 0; i < pe->count; i++) {
        if (plan[i] == INSERT)
            cloze.slots[cloze.count++] = (qed_slot){.masked = true, .draw = g_rand_double(random)};
        if (plan[i] == MOVE)
            g_array_append_val(to_move, cloze.count);
        const bool last_chance = cloze.count == 0 && i + 1 == pe->count; // MT is never empty
        if (plan[i] == SUBSTITUTE || (plan[i] == DELETE && last_chance))
            cloze.slots[cloze.count++] =
                (qed_slot){pe->words[i], true, g_rand_double(random), NULL};
        else if (plan[i] != DELETE)
            cloze.slots[cloze.count++] = (qed_slot){.word = pe->words[i]};
    }
    for (guint i = 0; i < to_move->len; i++)
        move_slot(&cloze, g_array_index(to_move, unsigned, i), random);
    return cloze;
}

static void clear_cloze(void *data)
{
    qed_cloze *cloze = data;
    for (unsigned i = 0; i < cloze->count; i++)
        g_free(cloze->slots[i].fill);
    g_free(cloze->slots);
}

static bool has_mask(const qed_cloze *cloze)
{
    for (unsigned i = 0; i < cloze->count; i++)
        if (cloze->slots[i].masked)
            return true;
    return false;
}

static bool is_word(const char *text)
{
    return text && text[0] && g_utf8_validate(text, -1, NULL) && !strpbrk(text, " \t\n\v\f\r");
}

static bool read_out(const qed_cloze *cloze, qed_triplet *triplet, GError **error)
{
    g_autofree const char **words = g_new(const char *, cloze->count);
    for (unsigned i = 0; i < cloze->count; i++) {
        words[i] = qed_slot_text(&cloze->slots[i]);
        if (!is_word(words[i]))
            return qed_fail(error, QED_ERROR_MODEL,
                            "the language model gave no single word for position %u of line %zu",
                            i + 1, triplet->line);
    }
    triplet->mt = qed_sentence_new(words, cloze->count);
    return true;
}

static bool spoil_batch(qed_triplet *const *triplets, guint count, const qed_filler *filler,
                        GRand *random, GError **error)
{
    g_autoptr(GArray) clozes = g_array_new(false, false, sizeof(qed_cloze));
    g_array_set_clear_func(clozes, clear_cloze);
    qed_cloze asked[BATCH]; // shares its slots with `clozes`
    size_t asked_count = 0;
    for (guint i = 0; i < count; i++) {
        const qed_cloze cloze = make_cloze(triplets[i], random);
        g_array_append_val(clozes, cloze);
        if (has_mask(&cloze))
            asked[asked_count++] = cloze;
    }
    if (asked_count > 0 && !filler->fill(filler->context, asked, asked_count, error))
        return false;
    for (guint i = 0; i < count; i++)
        if (!read_out(&g_array_index(clozes, qed_cloze, i), triplets[i], error))
            return false;
    return true;
}

bool qed_add_noise(const GPtrArray *triplets, const qed_filler *filler, GRand *random,
                   const qed_observer *observer, GError **error)
{
    if (triplets->len > 0 && filler->prepare && !filler->prepare(filler->context, triplets, error))
        return false;
    for (guint start = 0; start < triplets->len; start += BATCH) {
        qed_report_progress(observer, "sampling errors", (double)start / triplets->len, start,
                            "pairs");
        if (!spoil_batch((qed_triplet **)triplets->pdata + start, MIN(BATCH, triplets->len - start),
                         filler, random, error))
            return false;
    }
    return true;
}
