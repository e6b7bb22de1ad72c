#include "host/align/aligner.h"

#include "host/align/dictionary.h"
#include "host/base/key_table.h"
#include "host/base/work.h"
#include "host/text/forms.h"

#include <math.h>

enum { LONGEST_PIECE = QED_LONGEST_ALIGNED, MAX_CELLS = 26 << 20, ROUNDS = 5 };

static const float TWIN_BONUS = 1;    // as if words that are spelled alike had been linked before
static const float SMOOTHING = 0.01F; // the same for any two words that met
static const float LEAST_PROBABILITY = 1e-9F;

typedef struct {
    int counts[QED_SIDES]; // of words
} pair_size;

struct qed_aligner {
    qed_lexicon lexicon;
    GArray *sizes, *cells; // of the training pairs, one after the other
    // For each lexicon entry, the probability of its word on that side, given the other.
    float *probabilities[QED_SIDES];
    float *counts[QED_SIDES]; // and how often that word chose the other
    GBytes *dictionary;       // in the place of the lexicon, for an aligner that was stored
    float of_codes[QED_PROBABILITY_CODES];
};

// A sentence pair as one direction of the lexicon sees it.
typedef struct {
    const uint32_t *cells;
    const float *probabilities;
    size_t chooser_stride, candidate_stride;
    qed_diagonal prior;
} direction;

static size_t count_cells(pair_size size)
{
    return QED_CELLS(size.counts[QED_SOURCE_SIDE], size.counts[QED_TARGET_SIDE]);
}

static void face(direction *view, const qed_aligner *aligner, const uint32_t *cells, pair_size size,
                 size_t side)
{
    const size_t strides[QED_SIDES] = {size.counts[QED_TARGET_SIDE] + 1, 1};
    view->cells = cells;
    view->probabilities = aligner->probabilities[side];
    view->chooser_stride = strides[side];
    view->candidate_stride = strides[!side];
    qed_diagonal_init(&view->prior, expf, size.counts[side], size.counts[!side]);
}

static uint32_t entry_at(const direction *view, int chooser, int candidate)
{
    return view->cells[chooser * view->chooser_stride + candidate * view->candidate_stride];
}

static void find_probabilities(const direction *view, int chooser, float *probabilities)
{
    for (int i = 0; i <= view->prior.candidates; i++)
        probabilities[i] = view->probabilities[entry_at(view, chooser, i)];
}

static void count_expected_links(const qed_aligner *aligner, size_t side, float *counts)
{
    const uint32_t *cells = (const uint32_t *)aligner->cells->data;
    direction view;
    float weights[LONGEST_PIECE + 1];
    for (guint pair = 0; pair < aligner->sizes->len; pair++) {
        const pair_size size = g_array_index(aligner->sizes, pair_size, pair);
        face(&view, aligner, cells, size, side);
        for (int chooser = 1; chooser <= view.prior.choosers; chooser++) {
            find_probabilities(&view, chooser, weights);
            const float scale = 1 / qed_weigh_candidates(&view.prior, chooser, weights);
            for (int i = 0; i <= view.prior.candidates; i++)
                counts[entry_at(&view, chooser, i)] += weights[i] * scale;
        }
        cells += count_cells(size);
    }
}

// Close to exp(digamma(count)), as in variational Bayes. It keeps rare words from claiming
// everything that stands near them.
static float discount(float count)
{
    return count > 1 ? count - 0.5F : count * count / 2;
}

static void estimate_probabilities(qed_aligner *aligner, size_t side, float *counts)
{
    const GArray *entries = aligner->lexicon.entries;
    g_autofree double *totals = g_new0(double, aligner->lexicon.partners->len);
    for (guint i = QED_UNSEEN_TWINS + 1; i < entries->len; i++) {
        const uint32_t *words = g_array_index(entries, qed_lexicon_entry, i).words;
        counts[i] += words[side] == words[!side] ? TWIN_BONUS : SMOOTHING;
        totals[words[!side]] += counts[i];
    }
    for (guint i = QED_UNSEEN_TWINS + 1; i < entries->len; i++) {
        const uint32_t given = g_array_index(entries, qed_lexicon_entry, i).words[!side];
        aligner->probabilities[side][i] =
            MAX(LEAST_PROBABILITY, discount(counts[i]) / discount((float)totals[given]));
    }
}

// One thread does all of a direction's sums, so their order is fixed.
static bool train_direction(void *context, size_t side, G_GNUC_UNUSED size_t end,
                            G_GNUC_UNUSED GError **error)
{
    qed_aligner *aligner = context;
    const guint entries = aligner->lexicon.entries->len;
    float *probabilities = aligner->probabilities[side] = g_new(float, entries);
    for (guint i = 0; i < entries; i++)
        probabilities[i] = i == QED_UNSEEN_PAIR ? LEAST_PROBABILITY : 1;
    for (int round = 0; round < ROUNDS; round++) {
        g_free(aligner->counts[side]);
        float *counts = aligner->counts[side] = g_new0(float, entries);
        count_expected_links(aligner, side, counts);
        estimate_probabilities(aligner, side, counts);
    }
    return true;
}

qed_aligner *qed_aligner_new(void)
{
    qed_aligner *aligner = g_new0(qed_aligner, 1);
    qed_lexicon_init(&aligner->lexicon);
    aligner->sizes = g_array_new(false, false, sizeof(pair_size));
    aligner->cells = g_array_new(false, false, sizeof(uint32_t));
    return aligner;
}

void qed_aligner_free(qed_aligner *aligner)
{
    if (!aligner)
        return;
    qed_lexicon_clear(&aligner->lexicon);
    g_array_unref(aligner->sizes);
    g_array_unref(aligner->cells);
    for (int side = 0; side < QED_SIDES; side++) {
        g_free(aligner->probabilities[side]);
        g_free(aligner->counts[side]);
    }
    g_clear_pointer(&aligner->dictionary, g_bytes_unref);
    g_free(aligner);
}

void qed_aligner_add(qed_aligner *aligner, const qed_sentence *src, const qed_sentence *target)
{
    const pair_size size = {{(int)src->count, (int)target->count}};
    const guint used = aligner->cells->len;
    if (!src->count || !target->count || qed_count_pieces(src, target, LONGEST_PIECE) > 1 ||
        used + count_cells(size) > MAX_CELLS)
        return;
    g_array_append_val(aligner->sizes, size);
    g_array_set_size(aligner->cells, used + count_cells(size));
    qed_lexicon_find(&aligner->lexicon, src, target, true,
                     &g_array_index(aligner->cells, uint32_t, used));
}

void qed_aligner_train(qed_aligner *aligner, unsigned threads)
{
    qed_share_work(train_direction, aligner, QED_SIDES, 1, threads, NULL);
}

GBytes *qed_aligner_save(const qed_aligner *aligner, size_t most_entries)
{
    const GArray *entries = aligner->lexicon.entries;
    g_autofree float *evidence = g_new(float, entries->len);
    for (guint i = 0; i < entries->len; i++) {
        const uint32_t *words = g_array_index(entries, qed_lexicon_entry, i).words;
        evidence[i] = MAX(aligner->counts[0][i], aligner->counts[1][i]) -
                      (words[0] == words[1] ? TWIN_BONUS : 0);
    }
    return qed_dictionary_new(&aligner->lexicon, aligner->probabilities, evidence, most_entries);
}

qed_aligner *qed_aligner_open(GBytes *saved)
{
    qed_aligner *aligner = qed_aligner_new();
    aligner->dictionary = g_bytes_ref(saved);
    for (unsigned code = 0; code < QED_PROBABILITY_CODES; code++)
        aligner->of_codes[code] = qed_probability_of_code(code);
    return aligner;
}

// One of the pieces that a long pair is cut into.
typedef struct {
    const qed_sentence *words[QED_SIDES];
    unsigned starts[QED_SIDES];
    pair_size size;
} pair_piece;

static void choose_by_lexicon(const qed_aligner *aligner, pair_piece piece,
                              qed_choice *const choices[QED_SIDES])
{
    g_autofree uint32_t *cells = g_new(uint32_t, count_cells(piece.size));
    qed_lexicon_find((qed_lexicon *)&aligner->lexicon, piece.words[QED_SOURCE_SIDE],
                     piece.words[QED_TARGET_SIDE], false, cells);
    for (size_t side = 0; side < QED_SIDES; side++) {
        direction view;
        face(&view, aligner, cells, piece.size, side);
        for (int chooser = 1; chooser <= view.prior.choosers; chooser++) {
            float weights[LONGEST_PIECE + 1];
            find_probabilities(&view, chooser, weights);
            const int best = qed_best_candidate(&view.prior, chooser, weights);
            choices[side][chooser - 1] = (qed_choice){
                best - 1, best ? view.probabilities[entry_at(&view, chooser, best)] : 0};
        }
    }
}

static void choose_by_dictionary(const qed_aligner *aligner, pair_piece piece,
                                 qed_choice *const choices[QED_SIDES])
{
    const qed_dictionary dictionary = {qed_key_table_view(aligner->dictionary), aligner->of_codes,
                                       expf};
    g_autofree uint64_t *src = qed_find_stems(piece.words[QED_SOURCE_SIDE]);
    g_autofree uint64_t *target = qed_find_stems(piece.words[QED_TARGET_SIDE]);
    g_autofree uint16_t *room = g_new(uint16_t, count_cells(piece.size));
    qed_choose_partners(&dictionary, (uint64_t *[]){src, target}, piece.size.counts, room, choices);
}

static void align_piece(const qed_aligner *aligner, pair_piece piece, GArray *links,
                        qed_choice *const choices[QED_SIDES])
{
    qed_choice made[QED_SIDES][LONGEST_PIECE];
    qed_choice *const sides[QED_SIDES] = {made[QED_SOURCE_SIDE], made[QED_TARGET_SIDE]};
    (aligner->dictionary ? choose_by_dictionary : choose_by_lexicon)(aligner, piece, sides);
    for (size_t side = 0; choices && side < QED_SIDES; side++)
        for (int i = 0; i < piece.size.counts[side]; i++) {
            qed_choice choice = made[side][i];
            choice.partner += choice.partner < 0 ? 0 : (int)piece.starts[!side];
            choices[side][piece.starts[side] + i] = choice;
        }
    g_autofree bool *room = g_new(bool, count_cells(piece.size));
    qed_link found[QED_SIDES * LONGEST_PIECE];
    const int count = qed_join_directions(sides, piece.size.counts, room, found);
    for (int i = 0; i < count; i++) {
        found[i].src += piece.starts[QED_SOURCE_SIDE];
        found[i].target += piece.starts[QED_TARGET_SIDE];
    }
    g_array_append_vals(links, found, count);
}

GArray *qed_align_with_choices(const qed_aligner *aligner, const qed_sentence *src,
                               const qed_sentence *target, qed_choice *const choices[QED_SIDES])
{
    GArray *links = g_array_new(false, false, sizeof(qed_link));
    const unsigned pieces = qed_count_pieces(src, target, LONGEST_PIECE);
    for (unsigned piece = 0; piece < pieces; piece++) {
        unsigned src_start, target_start;
        g_autoptr(qed_sentence) src_piece = qed_sentence_piece(src, piece, pieces, &src_start);
        g_autoptr(qed_sentence) target_piece =
            qed_sentence_piece(target, piece, pieces, &target_start);
        const pair_size size = {{(int)src_piece->count, (int)target_piece->count}};
        align_piece(aligner,
                    (pair_piece){{src_piece, target_piece}, {src_start, target_start}, size}, links,
                    choices);
    }
    return links;
}

GArray *qed_align(const qed_aligner *aligner, const qed_sentence *src, const qed_sentence *target)
{
    return qed_align_with_choices(aligner, src, target, NULL);
}
