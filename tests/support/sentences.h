// Sentences as blank-separated text, and a made-up language pair whose alignment is known.
#pragma once

#include "host/text/sentence.h"

qed_sentence *sentence_of(const char *text);
char *text_of(const qed_sentence *sentence);

// The lines of a file that ends in a line break.
GStrv read_lines(const char *path);

enum { TOY_WORDS = 12 };

// Appends TOY_WORDS different words to each side. Source word i translates as target word i ^ 1,
// so neighbours swap places, and no word is spelled like its translation.
void make_toy_pair(GRand *random, GString *src, GString *target);
void write_toy_corpus(const char *src_path, const char *target_path, int pairs);
