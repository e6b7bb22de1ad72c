// Aligns a pair by IBM model 2 with a prior for the diagonal. In each direction, every word of one
// side chooses a word of the other, and then the two directions are joined.
#pragma once

#include "firmware/model/inputs/keys.h"

enum { QED_LONGEST_ALIGNED = 256 }; // words of a side

typedef struct {
    uint32_t src, target; // word positions, from 0
} qed_link;

// What one direction made of a word.
typedef struct {
    int partner;       // on the other side, or -1
    float probability; // of the word, given that one
} qed_choice;

// The prior of one direction. Positions count from 1 here, and 0 is the empty word.
typedef struct {
    qed_function *exp;
    int choosers, candidates;
    float growth[QED_LONGEST_ALIGNED + 1]; // of each candidate
} qed_diagonal;

void qed_diagonal_init(qed_diagonal *prior, qed_function *exp, int choosers, int candidates);

// Turns the probabilities of a word, given each candidate, into weights in proportion to the
// candidates' chances. Returns their sum.
float qed_weigh_candidates(const qed_diagonal *prior, int chooser, float *weights);
// Returns the candidate with the greatest such weight.
int qed_best_candidate(const qed_diagonal *prior, int chooser, float *weights);

// A stored aligner. Its table leads from two stems to a byte for each side: the code of the
// probability of that side's word, given the other.
enum { QED_PROBABILITY_CODES = 256, QED_CERTAIN = QED_PROBABILITY_CODES - 1 };

typedef struct {
    qed_key_table table;
    const float *probabilities; // of each code
    qed_function *exp;
} qed_dictionary;

// The pairs of a source word and a target word, the empty word included.
#define QED_CELLS(src_count, target_count) (((size_t)(src_count) + 1) * ((target_count) + 1))

// A side's stems begin with 0 for the empty word. `room` has QED_CELLS.
void qed_choose_partners(const qed_dictionary *dictionary, uint64_t *const stems[QED_SIDES],
                         const int counts[QED_SIDES], uint16_t *room,
                         qed_choice *const choices[QED_SIDES]);

// Joins the directions by grow-diag-final-and into `links`, ordered by source word, and returns how
// many there are: at most one for each word. `room` has QED_CELLS.
int qed_join_directions(qed_choice *const choices[QED_SIDES], const int counts[QED_SIDES],
                        bool *room, qed_link *links);
