// A language's profile holds its commonest words and letter n-grams. They sort any word into a
// kind, and each kind has a weight: the log odds that such a word is foreign.
#include "host/text/familiarity.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { MAX_PROFILES = 16, MAX_WORDS = 64, MAX_LETTERS = 20, SAMPLES = 1024, SAMPLE_CHARS = 400 };
enum { SCRIPTS = 256, COMMON_MARK = 1 << 30 };
enum { KEY_BITS = 20, KEYS = 1 << KEY_BITS, KEPT_KEYS = 14000, FILTER_BYTES = 20480, PROBES = 3 };
// A word is common, known, has an unknown letter or script, or is graded by its unknown n-grams.
enum {
    COMMON,
    KNOWN,
    NEW_LETTER,
    NEW_SCRIPT,
    FIRST_GRADE,
    GRADES = 10,
    LENGTHS = 6,
    KINDS = GRADES * LENGTHS
};
// Weights and limits are in eighths of a nat. No one word, which may be a name, decides.
enum { NAT = 8, MAX_WEIGHT = 20, ALIEN_WEIGHT = 18, MIN_LIMIT = 56 };

// All bytes, so that a table, which is an array of these, has no alignment and no byte order.
typedef struct {
    uint8_t filter[FILTER_BYTES]; // a Bloom filter of keys
    uint8_t has_script[SCRIPTS];
    int8_t weights[KINDS];
    uint8_t limit; // the most evidence that a familiar sentence may gather
} profile;

typedef struct {
    unsigned length;
    uint32_t key;
    uint8_t script;
    gunichar letters[MAX_LETTERS + 2]; // between two zeros
} word;

typedef struct {
    unsigned count;
    word words[MAX_WORDS];
} word_list;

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

static uint32_t key_of(const gunichar *letters, unsigned count)
{
    uint64_t hash = count;
    for (unsigned i = 0; i < count; i++)
        hash = (hash ^ (hash >> 29) ^ letters[i]) * 0x9e3779b97f4a7c15U;
    return (uint32_t)(hash >> (64 - KEY_BITS));
}

static uint32_t filter_bit(uint32_t key, unsigned probe)
{
    uint64_t hash = ((uint64_t)key * PROBES + probe + 1) * 0xbf58476d1ce4e5b9U;
    return (uint32_t)(((hash ^ (hash >> 31)) * 0x94d049bb133111ebU) >> 32) % (FILTER_BYTES * 8);
}

static bool knows(const profile *p, uint32_t key)
{
    unsigned found = 1;
    for (unsigned probe = 0; probe < PROBES; probe++) {
        uint32_t bit = filter_bit(key, probe);
        found &= p->filter[bit / 8] >> (bit % 8);
    }
    return found;
}

// Addresses, paths, identifiers and placeholders belong to no language.
static const char *skip_code(const char *text)
{
    const char *end = text;
    bool is_code = false;
    for (; g_ascii_isgraph(*end); end++)
        is_code |= strchr("/\\_@=%&0123456789", *end) || (*end == '.' && g_ascii_isalpha(end[1]));
    return is_code ? end : text;
}

// A repeated word is no new evidence.
static void end_word(word_list *list, word *w)
{
    if (w->length == 0)
        return;
    w->letters[w->length + 1] = 0;
    w->key = key_of(w->letters, w->length + 2);
    w->script = (uint8_t)g_unichar_get_script(w->letters[1]);
    unsigned i = 0;
    while (i < list->count && list->words[i].key != w->key)
        i++;
    if (i == list->count && i < MAX_WORDS)
        list->words[list->count++] = *w;
    w->length = 0;
}

// A wide letter counts as a word, because Chinese and Japanese need not have blanks.
static void find_words(const char *text, word_list *list)
{
    word w = {0};
    list->count = 0;
    for (text = skip_code(text); *text && list->count < MAX_WORDS;) {
        gunichar c = g_utf8_get_char(text);
        bool is_letter = g_unichar_isalpha(c) || g_unichar_ismark(c);
        bool stands_alone = c >= 0x1100 && g_unichar_iswide(c);
        if (!is_letter || stands_alone)
            end_word(list, &w);
        if (is_letter && w.length < MAX_LETTERS)
            w.letters[++w.length] = g_unichar_tolower(g_unichar_toupper(c));
        if (stands_alone)
            end_word(list, &w);
        text = g_utf8_next_char(text);
        if (c == ' ' || stands_alone)
            text = skip_code(text);
    }
    end_word(list, &w);
}

static unsigned kind_of(const profile *p, const word *w)
{
    static const uint8_t length_class[] = {0, 0, 1, 2, 3, 4, 4, LENGTHS - 1};
    unsigned row = GRADES * length_class[MIN(w->length, sizeof length_class - 1)];
    if (!p->has_script[w->script])
        return row + NEW_SCRIPT;
    for (unsigned i = 1; i <= w->length; i++)
        if (!knows(p, key_of(w->letters + i, 1)))
            return row + NEW_LETTER;
    if (knows(p, w->key))
        return row + (knows(p, w->key | COMMON_MARK) ? COMMON : KNOWN);
    unsigned unknown = 0;
    for (unsigned n = 3; n <= 4; n++)
        for (unsigned i = 0; i + n <= w->length + 2; i++)
            unknown += !knows(p, key_of(w->letters + i, n));
    return row + FIRST_GRADE + unknown * (GRADES - FIRST_GRADE) / MAX(2 * w->length, 1);
}

static int evidence(const profile *p, const word_list *list)
{
    int sum = 0;
    for (unsigned i = 0; i < list->count; i++)
        sum += p->weights[kind_of(p, &list->words[i])];
    return sum;
}

static void count_keys(language *l, const char *text, int step)
{
    word_list list;
    find_words(text, &list);
    for (const word *w = list.words; w < list.words + list.count; w++) {
        l->words_in_script[w->script] += step;
        l->counts[w->key] += w->length > 2 ? 2 * step : step; // a shorter one is an n-gram too
        for (unsigned i = 1; i <= w->length; i++)
            l->counts[key_of(w->letters + i, 1)] += step;
        for (unsigned n = 3; n <= 4; n++)
            for (unsigned i = 0; i + n <= w->length + 2; i++)
                l->counts[key_of(w->letters + i, n)] += step;
    }
}

static void remember(profile *p, uint32_t key)
{
    for (unsigned probe = 0; probe < PROBES; probe++) {
        uint32_t bit = filter_bit(key, probe);
        p->filter[bit / 8] |= 1U << (bit % 8);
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
            remember(&l->profile, key);
        if (l->counts[key] > l->sentences / 50 + 4)
            remember(&l->profile, key | COMMON_MARK);
    }
}

static word reversed(const word *w)
{
    word result = {.length = w->length, .script = w->script};
    for (unsigned i = 1; i <= w->length; i++)
        result.letters[i] = w->letters[w->length + 1 - i];
    if (g_unichar_iswide(result.letters[1]))
        result.letters[1]++; // it is its own mirror image, but its neighbour is mostly rare
    result.key = key_of(result.letters, w->length + 2);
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
        find_words(l->samples->pdata[s], &list);
        total += list.count;
        for (unsigned i = 0; i < list.count; i++) {
            word mirror = reversed(&list.words[i]);
            native[kind_of(&l->profile, &list.words[i])]++;
            backwards[kind_of(&l->profile, &mirror)]++;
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
        find_words(l->samples->pdata[s], &list);
        count += evidence(p, &list) > limit;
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

bool qed_familiarity_is_sound(GBytes *table)
{
    size_t size = g_bytes_get_size(table);
    return size % sizeof(profile) == 0 && size <= MAX_PROFILES * sizeof(profile);
}

bool qed_is_foreign(GBytes *table, const char *text)
{
    size_t size = 0;
    const profile *profiles = g_bytes_get_data(table, &size);
    if (size == 0 || !qed_familiarity_is_sound(table))
        return false;
    word_list list;
    find_words(text, &list);
    for (size_t i = 0; i < size / sizeof *profiles; i++)
        if (evidence(&profiles[i], &list) <= profiles[i].limit)
            return false;
    return true;
}
