#include "host/synth/candidates.h"

#include "host/labels/triplet.h"
#include "host/synth/spelling.h"

#include <math.h>

// A word gives way to one of as many pieces, or a model could learn that short words are the wrong
// ones. So candidates lie on shelves: punctuation on the first, and then words by their length.
enum { PUNCTUATION, MOST_MASKS = 4, SHELVES, FEWEST_CHOICES = 8 };

// Below 1, so that thousands of unlikely words do not outweigh the few likely ones.
static const float TEMPERATURE = 0.7F;

// Taken from a logit. Such words are drawn only where a tiny corpus has no others.
static const float MISFIT_PENALTY = 100, REPEAT_PENALTY = 300, UNCHANGED_PENALTY = 600;

typedef struct {
    const char *word;
    uint32_t columns[MOST_MASKS]; // of its first pieces in the logits
    guint key;
    bool number;
    size_t uses, copies; // in the references, and in those whose source has the word too
} candidate;

struct qed_candidates {
    const qed_tokenizer *tokenizer;
    GPtrArray *shelves[SHELVES]; // of candidate
    GArray *pieces;
};

// Equal for words that differ only in case, as they are to HTER.
static guint key_of(const char *word)
{
    g_autofree char *folded = g_utf8_casefold(word ? word : "", -1);
    return g_str_hash(folded);
}

static bool is_punctuation(const char *word)
{
    for (; *word; word = g_utf8_next_char(word))
        if (g_unichar_isalnum(g_utf8_get_char(word)))
            return false;
    return true;
}

static bool is_number(const char *word)
{
    return word && g_unichar_isdigit(g_utf8_get_char(word));
}

static unsigned masks_on(unsigned shelf)
{
    return MAX(shelf, 1);
}

// Returns the word's shelf, and the pieces that score it there.
static unsigned classify(const qed_tokenizer *tokenizer, const char *word, int32_t *pieces)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int32_t));
    qed_spell(tokenizer, word, ids);
    if (ids->len == 0)
        g_array_append_vals(ids, &(int32_t){QED_TOKEN_UNKNOWN}, 1);
    const unsigned shelf = is_punctuation(word) ? PUNCTUATION : MIN(ids->len, MOST_MASKS);
    const unsigned first = shelf == PUNCTUATION ? ids->len - 1 : 0; // past a bare blank
    for (unsigned i = 0; i < masks_on(shelf); i++)
        pieces[i] = g_array_index(ids, int32_t, first + i);
    return shelf;
}

// `places` holds, by id, one more than the piece's column, or 0 while it has none.
static candidate *shelve(qed_candidates *candidates, const char *word, uint32_t *places)
{
    int32_t pieces[MOST_MASKS];
    const unsigned shelf = classify(candidates->tokenizer, word, pieces);
    candidate *made = g_new(candidate, 1);
    *made = (candidate){word, .key = key_of(word), .number = is_number(word)};
    for (unsigned i = 0; i < masks_on(shelf); i++) {
        if (places[pieces[i]] == 0)
            places[pieces[i]] = g_array_append_val(candidates->pieces, pieces[i])->len;
        made->columns[i] = places[pieces[i]] - 1;
    }
    g_ptr_array_add(candidates->shelves[shelf], made);
    return made;
}

static void add_reference(qed_candidates *candidates, const qed_triplet *triplet, GHashTable *known,
                          uint32_t *places)
{
    g_autoptr(GHashTable) source = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < triplet->src->count; i++)
        g_hash_table_add(source, (char *)triplet->src->words[i]);
    for (unsigned i = 0; i < triplet->pe->count; i++) {
        const char *word = triplet->pe->words[i];
        candidate *entry = g_hash_table_lookup(known, word);
        if (!entry) {
            entry = shelve(candidates, word, places);
            g_hash_table_insert(known, (char *)word, entry);
        }
        entry->uses++;
        entry->copies += g_hash_table_contains(source, word) && !is_punctuation(word);
    }
}

qed_candidates *qed_candidates_new(const qed_tokenizer *tokenizer, const GPtrArray *triplets)
{
    qed_candidates *candidates = g_new(qed_candidates, 1);
    candidates->tokenizer = tokenizer;
    candidates->pieces = g_array_new(false, false, sizeof(int32_t));
    for (int shelf = 0; shelf < SHELVES; shelf++)
        candidates->shelves[shelf] = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree uint32_t *places = g_new0(uint32_t, qed_tokenizer_size(tokenizer));
    for (guint i = 0; i < triplets->len; i++)
        add_reference(candidates, triplets->pdata[i], known, places);
    return candidates;
}

void qed_candidates_free(qed_candidates *candidates)
{
    if (!candidates)
        return;
    for (int shelf = 0; shelf < SHELVES; shelf++)
        g_ptr_array_unref(candidates->shelves[shelf]);
    g_array_unref(candidates->pieces);
    g_free(candidates);
}

const GArray *qed_candidate_pieces(const qed_candidates *candidates)
{
    return candidates->pieces;
}

// That of the word replaced, or of one piece for an insertion; the fullest if that is too bare.
static unsigned shelf_for(const qed_candidates *candidates, const qed_slot *slot)
{
    int32_t pieces[MOST_MASKS];
    unsigned chosen = slot->word ? classify(candidates->tokenizer, slot->word, pieces) : 1;
    if (candidates->shelves[chosen]->len >= FEWEST_CHOICES)
        return chosen;
    for (unsigned shelf = 0; shelf < SHELVES; shelf++)
        if (candidates->shelves[shelf]->len > candidates->shelves[chosen]->len)
            chosen = shelf;
    return chosen;
}

unsigned qed_count_masks(const qed_candidates *candidates, const qed_slot *slot)
{
    return masks_on(shelf_for(candidates, slot));
}

// What a slot's word should and should not be.
typedef struct {
    bool number;                   // left to itself, the model puts digits wherever it is unsure
    guint replaced, before, after; // keys
} demands;

static guint key_at(const qed_cloze *cloze, unsigned index)
{
    return key_of(index < cloze->count ? qed_slot_text(&cloze->slots[index]) : NULL);
}

// A name or a quotation, rather than a word of the target's language.
static bool is_foreign(const candidate *word)
{
    return 4 * word->copies > 3 * word->uses;
}

// The masks are taken as independent, so a word's logit is the sum of its pieces'.
static float score(const candidate *word, qed_logits logits, demands wanted)
{
    float sum = -MISFIT_PENALTY * (float)(is_foreign(word) + (word->number != wanted.number));
    for (size_t row = 0; row < logits.rows; row++)
        sum += logits.values[row * logits.stride + word->columns[row]];
    if (word->key == wanted.replaced)
        return sum - UNCHANGED_PENALTY;
    return word->key == wanted.before || word->key == wanted.after ? sum - REPEAT_PENALTY : sum;
}

// Returns where `draw` falls in the softmax of `scores`, or `count` if they are not numbers.
static size_t sample(float *scores, size_t count, double draw)
{
    float best = -INFINITY;
    for (size_t i = 0; i < count; i++)
        best = MAX(best, scores[i]);
    double total = 0, passed = 0;
    for (size_t i = 0; i < count; i++) {
        scores[i] = expf((scores[i] - best) / TEMPERATURE);
        total += scores[i];
    }
    for (size_t i = 0; i < count; i++) {
        passed += scores[i];
        if (passed > draw * total)
            return i;
    }
    return count;
}

const char *qed_draw_candidate(const qed_candidates *candidates, const qed_cloze *cloze,
                               unsigned index, qed_logits logits)
{
    const qed_slot *slot = &cloze->slots[index];
    const GPtrArray *shelf = candidates->shelves[shelf_for(candidates, slot)];
    const demands wanted = {is_number(slot->word), key_of(slot->word), key_at(cloze, index - 1),
                            key_at(cloze, index + 1)};
    g_autofree float *scores = g_new(float, shelf->len);
    for (guint i = 0; i < shelf->len; i++)
        scores[i] = score(shelf->pdata[i], logits, wanted);
    const size_t drawn = sample(scores, shelf->len, slot->draw);
    return drawn < shelf->len ? ((const candidate *)shelf->pdata[drawn])->word : NULL;
}
