#include "firmware/model/inputs/features.h"

enum { SRC = QED_SOURCE_SIDE, MT = QED_TARGET_SIDE };
enum { ORDERS = QED_LONGEST_NGRAM + 1, COUNTED_PHRASES = 6 + QED_PAIRINGS, NEARBY = 4 };

// Where each feature stands.
enum {
    FLAGS = 0,
    BACK_OFF = 4,
    LONGEST = 7, // four one-hot runs of ORDERS
    COUNTS = QED_BASELINE_FEATURES,
    IS_SOURCE = COUNTS + 2 * COUNTED_PHRASES,
    IS_END,
    IS_UNKNOWN,
    IS_LINKED,
    HAS_SEVERAL_LINKS,
    IS_TWIN,
    IS_REPEATED,
    PROBABILITY,
    PARTNERS_PROBABILITY,
    JUMP,
    OFF_DIAGONAL,
    SKIPS_SOURCE,
    UNLINKED_SOURCE,
    LENGTH_RATIO,
    LENGTH,
    FEATURES
};
_Static_assert((int)FEATURES == QED_FEATURES && LONGEST + 4 * ORDERS == QED_BASELINE_FEATURES,
               "every feature has its place");

typedef qed_word_notes word;
typedef qed_describing context;

static void expect_keys(const context *c, int side)
{
    const qed_analysis *pair = c->pair;
    for (int at = 0; at < pair->counts[side]; at++) {
        uint64_t keys[QED_LONGEST_NGRAM + QED_PAIRINGS];
        qed_ngram_keys(pair, side, at, keys);
        if (side == MT)
            qed_pairing_keys(pair, at, keys + QED_LONGEST_NGRAM);
        for (int i = 0; i < QED_LONGEST_NGRAM + (side == MT ? QED_PAIRINGS : 0); i++)
            qed_key_expect(c->ngrams, keys[i]);
        qed_key_expect(c->entries.words, pair->forms[side][at].word);
    }
}

static void look_up_words(const context *c, int side)
{
    const int count = c->pair->counts[side];
    word *words = c->notes[side];
    expect_keys(c, side);
    for (int i = 0; i < count + QED_OVERHANG; i++) {
        words[i] = (word){.partner = -1};
        uint64_t keys[QED_LONGEST_NGRAM];
        qed_ngram_keys(c->pair, side, i, keys);
        // What has not been seen is part of nothing that has.
        for (int n = QED_MAX(i - count, 0); n < QED_LONGEST_NGRAM; n++) {
            const qed_seen seen = words[i].ending_here[n] =
                c->memory.look_up(c->memory.context, keys[n]);
            if (!seen.good && !seen.made)
                break;
        }
        if (i < count)
            words[i].entry = qed_entry_of(&c->entries, &c->pair->forms[side][i]);
    }
}

static void note_links(const context *c)
{
    for (int i = 0; i < c->pair->link_count; i++) {
        const qed_link link = c->pair->links[i];
        const int ends[QED_SIDES] = {(int)link.src, (int)link.target};
        for (int side = 0; side < QED_SIDES; side++) {
            word *linked = &c->notes[side][ends[side]];
            if (linked->links++ == 0 || c->pair->choices[side][ends[side]].partner == ends[!side])
                linked->partner = ends[!side];
        }
    }
}

static float share_unlinked(const context *c)
{
    float unlinked = 0;
    for (int i = 0; i < c->pair->counts[SRC]; i++)
        unlinked += (float)(c->notes[SRC][i].links == 0) / (float)c->pair->counts[SRC];
    return unlinked;
}

// Whether good text has the n-gram that ends at a word. It always has padding alone.
static bool is_good(const word *words, int end, int length)
{
    return end < 0 || words[end].ending_here[length - 1].good > 0;
}

static float longest(const word *words, int at, bool starts_here)
{
    int length = 0;
    while (at >= 0 && length < QED_LONGEST_NGRAM &&
           is_good(words, starts_here ? at + length : at, length + 1))
        length++;
    return (float)length;
}

// Of the trigram (a b c) that ends at a word, by Marmot's rule.
static float back_off(const word *words, int c, int count)
{
    const bool has_c = c >= count || is_good(words, c, 1);
    const bool has_b = c > count || is_good(words, c - 1, 1);
    const bool has_ab = is_good(words, c - 1, 2), has_bc = c > count || is_good(words, c, 2);
    if (is_good(words, c, 3))
        return 1;
    if (has_bc)
        return has_ab ? 0.8F : 0.6F;
    return !has_c ? 0.1F : has_ab ? 0.4F : has_b ? 0.3F : 0.2F;
}

static qed_baseline find_baseline(const context *c, int side, int at)
{
    const word *words = c->notes[side];
    const qed_form *form = &c->pair->forms[side][at];
    const int count = c->pair->counts[side], partner = words[at].partner;
    return (qed_baseline){
        words[at].entry.is_stop_word,
        form->is_punctuation,
        form->is_name,
        form->is_number,
        longest(words, at, false),
        longest(words, at, true),
        {back_off(words, at, count), back_off(words, at + 1, count),
         back_off(words, at + 2, count)},
        longest(c->notes[!side], partner, false),
        longest(c->notes[!side], partner, true),
    };
}

static uint8_t share(float value)
{
    return (uint8_t)(QED_FEATURE_ONE * qed_within_unit(value) + 0.5F);
}

static uint8_t flag(bool is_set)
{
    return is_set ? QED_FEATURE_ONE : 0;
}

static void put_baseline(const qed_baseline *b, uint8_t *features)
{
    const float flags[] = {b->is_stop_word, b->is_punctuation, b->is_name, b->is_number};
    const float orders[] = {b->longest_before, b->longest_after, b->source_before, b->source_after};
    for (size_t i = 0; i < 4; i++) {
        features[FLAGS + i] = share(flags[i]);
        features[LONGEST + ORDERS * i + (size_t)orders[i]] = QED_FEATURE_ONE;
    }
    for (int i = 0; i < 3; i++)
        features[BACK_OFF + i] = share(b->back_off[i]);
}

// A phrase that the MT makes more often than good text has it is one of its habitual errors.
static void put_counts(const context *c, int at, uint8_t *features)
{
    const word *w = &c->notes[MT][at];
    qed_seen seen[COUNTED_PHRASES] = {w[0].ending_here[0], w[0].ending_here[1],
                                      w[1].ending_here[1], w[0].ending_here[2],
                                      w[1].ending_here[2], w[2].ending_here[2]};
    uint64_t keys[QED_PAIRINGS];
    qed_pairing_keys(c->pair, at, keys);
    for (int i = 0; i < QED_PAIRINGS; i++)
        seen[COUNTED_PHRASES - QED_PAIRINGS + i] = c->memory.look_up(c->memory.context, keys[i]);
    for (int i = 0; i < COUNTED_PHRASES; i++) {
        features[COUNTS + 2 * i] = share((float)QED_MAX(seen[i].good, seen[i].made) / 128);
        features[COUNTS + 2 * i + 1] = share(0.5F + (float)(seen[i].good - seen[i].made) / 80);
    }
}

static uint8_t likelihood(const context *c, float probability)
{
    return probability > 0 ? share(1 + c->log2(probability) / 12) : 0;
}

static bool is_repeated(const qed_analysis *pair, int side, int at)
{
    for (int other = QED_MAX(at - NEARBY, 0); other < QED_MIN(at + NEARBY + 1, pair->counts[side]);
         other++)
        if (other != at && pair->forms[side][other].word == pair->forms[side][at].word)
            return true;
    return false;
}

static float distance(float a, float b)
{
    return a > b ? a - b : b - a;
}

static void put_links(const context *c, int side, int at, uint8_t *features)
{
    const qed_analysis *pair = c->pair;
    const word *w = &c->notes[side][at];
    features[PROBABILITY] = likelihood(c, pair->choices[side][at].probability);
    if (w->links == 0)
        return;
    const int partner = w->partner, before = at > 0 ? w[-1].partner : -1;
    features[IS_LINKED] = QED_FEATURE_ONE;
    features[HAS_SEVERAL_LINKS] = share((float)(w->links + c->notes[!side][partner].links - 2) / 2);
    features[IS_TWIN] = flag(pair->forms[side][at].word == pair->forms[!side][partner].word);
    features[PARTNERS_PROBABILITY] = likelihood(c, pair->choices[!side][partner].probability);
    features[JUMP] =
        at > 0 && before < 0 ? 0 : share(distance((float)partner, (float)before + 1) / 4);
    features[OFF_DIAGONAL] =
        share(2 * distance(((float)at + 0.5F) / (float)pair->counts[side],
                           ((float)partner + 0.5F) / (float)pair->counts[!side]));
    features[SKIPS_SOURCE] = flag(partner > 0 && c->notes[!side][partner - 1].links == 0);
}

static void put_sentence(const context *c, int side, float unlinked_source, uint8_t *features)
{
    const float words = (float)c->pair->counts[MT];
    features[IS_SOURCE] = flag(side == SRC);
    features[UNLINKED_SOURCE] = share(2 * unlinked_source);
    features[LENGTH_RATIO] = share(words / (float)c->pair->counts[SRC] - 0.5F);
    features[LENGTH] = share(words / 64);
}

static void describe_word(const context *c, int side, int at, qed_word_input *to)
{
    const qed_entry entry = c->notes[side][at].entry;
    *to = (qed_word_input){.row = entry.row, .class = entry.class};
    for (int i = 0; i < QED_AFFIXES; i++)
        to->affixes[i] = (uint32_t)c->pair->forms[side][at].affixes[i];
    const qed_baseline baseline =
        side == MT && c->baselines ? c->baselines[at] : find_baseline(c, side, at);
    put_baseline(&baseline, to->features);
    if (side == MT)
        put_counts(c, at, to->features);
    put_links(c, side, at, to->features);
    to->features[IS_UNKNOWN] = flag(!entry.is_known);
    to->features[IS_REPEATED] = flag(is_repeated(c->pair, side, at));
}

static void describe_end(const context *c, qed_word_input *to)
{
    *to = (qed_word_input){.row = QED_END_ROW};
    to->features[IS_END] = QED_FEATURE_ONE;
    to->features[SKIPS_SOURCE] = flag(c->notes[SRC][c->pair->counts[SRC] - 1].links == 0);
}

void qed_describe_words(const qed_describing *job, qed_word_input *const inputs[QED_SIDES])
{
    const int *counts = job->pair->counts;
    for (int side = 0; side < QED_SIDES; side++)
        look_up_words(job, side);
    note_links(job);
    const float unlinked_source = share_unlinked(job);
    describe_end(job, &inputs[MT][counts[MT]]);
    put_sentence(job, MT, unlinked_source, inputs[MT][counts[MT]].features);
    for (int side = 0; side < QED_SIDES; side++)
        for (int at = 0; at < counts[side]; at++) {
            describe_word(job, side, at, &inputs[side][at]);
            put_sentence(job, side, unlinked_source, inputs[side][at].features);
        }
}

qed_word_marks qed_marks_of(const qed_word_input *input)
{
    const uint8_t *features = input->features;
    return (qed_word_marks){features[IS_UNKNOWN], features[FLAGS], features[IS_TWIN]};
}
