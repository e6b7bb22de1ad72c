// Labelled sets that follow a rule which the tiny encoder can learn. An MT word is BAD if it is
// "Ufer", a gap if "Haus" follows it, and a source word if it is "bank". The post-edit has "Bank"
// for "Ufer", and HTER is the share of such words.
#pragma once

// Writes PREFIX.src, .mt, .pe, .tags, .source_tags and .hter.
void write_toy_set(const char *prefix, int pairs, int words, unsigned seed);

// The same files for a harder rule, in a made-up language whose target words have an accent. A BAD
// word is the right translation of some other word, so its spelling says nothing. A gap is BAD
// before four of the words, where they are right.
void write_confusing_set(const char *prefix, int pairs, unsigned seed);
