// What familiarity's files share. A language's profile holds its commonest words and letter
// n-grams. They sort any word into a kind, and each kind has a weight: the log odds that such a
// word is foreign. Close relatives pass that test, so a profile also has rivals: widely translated
// languages that its text lacked, each known by its function words.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_PROFILES = 16, MAX_RIVALS = 32, MAX_WORDS = 64, MAX_LETTERS = 20, SCRIPTS = 256 };
enum { KEY_BITS = 20, KEYS = 1 << KEY_BITS, COMMON_MARK = 1 << 30, FILTER_BYTES = 20480 };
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
// Weights and limits are in eighths of a nat.
enum { NAT = 8 };

typedef struct {
    uint8_t key[3]; // low byte first
    int8_t weight;  // the log odds of the word in the rival against the profile's language
} function_word;

typedef struct {
    function_word words[MAX_WORDS]; // zeros where unused
} rival;

// All bytes, so that a table, which is an array of these, has no alignment and no byte order.
typedef struct {
    uint8_t filter[FILTER_BYTES]; // a Bloom filter of keys
    uint8_t has_script[SCRIPTS];
    int8_t weights[KINDS];
    uint8_t limit; // the most evidence that a familiar sentence may gather
    rival rivals[MAX_RIVALS];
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

uint32_t qed_key_of_letters(const gunichar *letters, unsigned count);
void qed_find_distinct_words(const char *text, word_list *list);

void qed_profile_remember(profile *p, uint32_t key);
unsigned qed_kind_of_word(const profile *p, const word *w);
int qed_foreign_evidence(const profile *p, const word_list *list);

// `counts` says for each key how often it occurred in that many sentences.
void qed_choose_rivals(profile *p, const uint32_t counts[KEYS], uint64_t sentences);
bool qed_a_rival_wins(const profile *p, const word_list *list);
