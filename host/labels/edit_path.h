// The word-level edit distance of the tercom program, with its beam and its way of breaking ties.
#pragma once

#include <glib.h>
#include <stdint.h>

// A post-edit word's id is the position at which it first occurs. An MT word has the id of the
// post-edit word that it equals, or else `pe_count`.
typedef struct {
    const uint32_t *mt, *pe;
    int mt_count, pe_count;
} qed_edit_pair;

typedef enum {
    QED_EDIT_MATCH,
    QED_EDIT_SUBSTITUTE,
    QED_EDIT_SURPLUS, // an MT word without a partner
    QED_EDIT_MISSING, // a post-edit word without a partner
} qed_edit;

// Returns the distance, and fills `path`, unless it is NULL, with one qed_edit a byte from left to
// right. Takes a byte of memory for each MT word times each post-edit word.
int qed_find_edit_path(const qed_edit_pair *pair, GByteArray *path);
