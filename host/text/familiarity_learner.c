// Counts the training text and fits a profile to each of its languages.
#include "host/text/familiarity.h"

#include "host/text/familiarity_profile.h"

#include <math.h>
#include <string.h>

enum { SAMPLES = 1024, SAMPLE_CHARS = 400, KEPT_KEYS = 14000 };
// No one word, which may be a name, decides.
enum { MAX_WEIGHT = 20, ALIEN_WEIGHT = 18, MIN_LIMIT = 70 };

typedef struct {
    uint32_t counts[KEYS];
    uint64_t sentences, words_in_script[SCRIPTS];
    GPtrArray *samples; // drawn evenly from the sentences
    profile profile;
} language;

struct qed_familiarity_learner {
    GPtrArray *languages;
    language *set;
    GRand *random;
};

static void count_keys(language *l, const char *text, int step)
{
    word_list list;
    qed_find_distinct_words(text, &list);
    for (const word *w = list.words; w < list.words + list.count; w++) {
        l->words_in_script[w->script] += step;
        l->counts[w->key] += w->length > 2 ? 2 * step : step; // a shorter one is an n-gram too
        for (unsigned i = 1; i <= w->length; i++)
            l->counts[qed_key_of_letters(w->letters + i, 1)] += step;
        for (unsigned n = 3; n <= 4; n++)
            for (unsigned i = 0; i + n <= w->length + 2; i++)
                l->counts[qed_key_of_letters(w->letters + i, n)] += step;
    }
}

// The Latin names in Russian text must not make French look familiar.
static void choose_scripts(language *l)
{
    uint64_t words = 0;
    for (unsigned script = 0; script < SCRIPTS; script++)
        words += l->words_in_script[script];
    for (unsigned script = 0; script < SCRIPTS; script++)
        l->profile.has_script[script] = l->words_in_script[script] > words / 20;
}

static void fill_filter(language *l)
{
    uint32_t keys_with_count[4096] = {0}, least = G_N_ELEMENTS(keys_with_count) - 1;
    for (uint32_t key = 0; key < KEYS; key++)
        keys_with_count[MIN(l->counts[key], least)]++;
    for (uint32_t kept = keys_with_count[least]; least > 1; least--)
        if ((kept += keys_with_count[least - 1]) > KEPT_KEYS)
            break;
    memset(l->profile.filter, 0, FILTER_BYTES);
    for (uint32_t key = 0; key < KEYS; key++) {
        if (l->counts[key] >= least)
            qed_profile_remember(&l->profile, key);
        if (l->counts[key] > l->sentences / 50 + 4)
            qed_profile_remember(&l->profile, key | COMMON_MARK);
    }
}

static word reversed(const word *w)
{
    word result = {.length = w->length, .script = w->script};
    for (unsigned i = 1; i <= w->length; i++)
        result.letters[i] = w->letters[w->length + 1 - i];
    if (g_unichar_iswide(result.letters[1]))
        result.letters[1]++; // it is its own mirror image, but its neighbour is mostly rare
    result.key = qed_key_of_letters(result.letters, w->length + 2);
    return result;
}

// From how many of `total` held-out words were of this kind, as they stand and spelt backwards.
static double log_odds(unsigned kind, double native, double backwards, double total)
{
    // Other languages have kinds of word that this one lacks in either direction.
    double foreign = 0.7 * backwards + (kind % GRADES <= KNOWN ? 0 : 0.3 * total / KINDS);
    // A foreign language looks partly familiar, and another domain partly foreign, above all in
    // its longer words.
    double drift = kind < 3 * GRADES ? 0.08 : 0.35;
    return NAT * log((foreign + 0.1 * native + 1) / (native + drift * foreign + 1));
}

// Added to each word that is not common. Much text that keeps bringing new words is broad, so its
// profile can be strict. A narrow or small one must allow for the domains that it has not seen.
static double suspicion_of(const language *l, const double native[KINDS], double total)
{
    double novel = total;
    for (unsigned row = 0; row < KINDS; row += GRADES)
        novel -= native[row + COMMON] + native[row + KNOWN];
    double breadth = fmin(novel / (0.2 * total + 1), 1) * fmin((double)l->sentences / 4000, 1);
    return 2 + 6 * breadth * breadth;
}

// The language spelt backwards stands in for foreign ones: same letters, other words.
static void fit_weights(language *l, unsigned held_out)
{
    double native[KINDS] = {0}, backwards[KINDS] = {0}, total = 0;
    for (unsigned s = 0; s < held_out; s++) {
        word_list list;
        qed_find_distinct_words(l->samples->pdata[s], &list);
        total += list.count;
        for (unsigned i = 0; i < list.count; i++) {
            word mirror = reversed(&list.words[i]);
            native[qed_kind_of_word(&l->profile, &list.words[i])]++;
            backwards[qed_kind_of_word(&l->profile, &mirror)]++;
        }
    }
    double suspicion = suspicion_of(l, native, total);
    for (unsigned kind = 0; kind < KINDS; kind++) {
        double weight = log_odds(kind, native[kind], backwards[kind], total);
        if (kind % GRADES == NEW_SCRIPT || (kind % GRADES == NEW_LETTER && weight > 0))
            weight = ALIEN_WEIGHT;
        else if (kind % GRADES != COMMON)
            weight += suspicion;
        l->profile.weights[kind] = (int8_t)lround(CLAMP(weight, -MAX_WEIGHT, MAX_WEIGHT));
    }
}

static unsigned count_above(const profile *p, const language *l, unsigned samples, int limit)
{
    unsigned count = 0;
    for (unsigned s = 0; s < samples; s++) {
        word_list list;
        qed_find_distinct_words(l->samples->pdata[s], &list);
        count += qed_foreign_evidence(p, &list) > limit;
    }
    return count;
}

// Calibrates on sentences that the filter is made to forget for the while.
static void fit_profile(language *l)
{
    unsigned held_out = (unsigned)MIN(l->samples->len, l->sentences / 4 + 1);
    profile *p = &l->profile;
    choose_scripts(l);
    for (unsigned s = 0; s < held_out; s++)
        count_keys(l, l->samples->pdata[s], -1);
    fill_filter(l);
    fit_weights(l, held_out);
    p->limit = MIN_LIMIT;
    while (p->limit < 2 * MIN_LIMIT && count_above(p, l, held_out, p->limit) > held_out / 200)
        p->limit += NAT;
    for (unsigned s = 0; s < held_out; s++)
        count_keys(l, l->samples->pdata[s], 1);
    fill_filter(l);
    qed_choose_rivals(p, l->counts, l->sentences);
}

static void free_language(void *data)
{
    language *l = data;
    if (l)
        g_ptr_array_unref(l->samples);
    g_free(l);
}

// Keeps each of the sentences so far with about the same chance.
static void offer_sample(language *l, const char *text, GRand *random)
{
    uint64_t place = (uint64_t)(g_rand_double(random) * (double)++l->sentences);
    if (l->samples->len < SAMPLES) {
        g_ptr_array_insert(l->samples, (int)MIN(place, l->samples->len), g_strdup(text));
    } else if (place < SAMPLES) {
        g_free(l->samples->pdata[place]);
        l->samples->pdata[place] = g_strdup(text);
    }
}

static void absorb(language *l, const language *other, GRand *random)
{
    for (uint32_t key = 0; key < KEYS; key++)
        l->counts[key] += other->counts[key];
    for (uint64_t s = 0; s < other->sentences; s++)
        offer_sample(l, other->samples->pdata[s % other->samples->len], random);
    fit_profile(l);
}

static double share_leaning_foreign(const language *judge, const language *l)
{
    if (judge->sentences < MIN(l->sentences, 200))
        return 0; // it knows too little to overrule the other
    return count_above(&judge->profile, l, l->samples->len, 0) / (double)l->samples->len;
}

// Both ways, because German text quotes enough English to find it familiar.
static double distance(const language *a, const language *b)
{
    return fmax(share_leaning_foreign(a, b), share_leaning_foreign(b, a));
}

qed_familiarity_learner *qed_familiarity_learner_new(void)
{
    qed_familiarity_learner *learner = g_new0(qed_familiarity_learner, 1);
    learner->languages = g_ptr_array_new_with_free_func(free_language);
    learner->random = g_rand_new_with_seed(1);
    return learner;
}

void qed_familiarity_learner_free(qed_familiarity_learner *learner)
{
    if (!learner)
        return;
    g_ptr_array_unref(learner->languages);
    free_language(learner->set);
    g_rand_free(learner->random);
    g_free(learner);
}

void qed_familiarity_begin_set(qed_familiarity_learner *learner)
{
    language *set = g_steal_pointer(&learner->set), *nearest = NULL;
    if (!set)
        return;
    fit_profile(set);
    double least = learner->languages->len < MAX_PROFILES ? 0.4 : INFINITY;
    for (unsigned i = 0; i < learner->languages->len; i++) {
        double apart = distance(learner->languages->pdata[i], set);
        if (apart < least) {
            least = apart;
            nearest = learner->languages->pdata[i];
        }
    }
    if (nearest) {
        absorb(nearest, set, learner->random);
        free_language(set);
    } else {
        g_ptr_array_add(learner->languages, set);
    }
}

void qed_familiarity_add(qed_familiarity_learner *learner, const char *text)
{
    if (!learner->set) {
        learner->set = g_new0(language, 1);
        learner->set->samples = g_ptr_array_new_with_free_func(g_free);
    }
    g_autofree char *start = g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), SAMPLE_CHARS));
    count_keys(learner->set, start, 1);
    offer_sample(learner->set, start, learner->random);
}

GBytes *qed_familiarity_finish(qed_familiarity_learner *learner)
{
    qed_familiarity_begin_set(learner);
    profile *table = g_new(profile, learner->languages->len);
    for (unsigned i = 0; i < learner->languages->len; i++)
        table[i] = ((language *)learner->languages->pdata[i])->profile;
    return g_bytes_new_take(table, learner->languages->len * sizeof *table);
}
