// Labelled sets that follow a rule which the tiny encoder can learn. An MT word is BAD if it is
// "Ufer", a gap if "Haus" follows it, and a source word if it is "bank". The post-edit has "Bank"
// for "Ufer", and HTER is the share of such words.
#pragma once

// Writes PREFIX.src, .mt, .pe, .tags, .source_tags and .hter.
void write_toy_set(const char *prefix, int pairs, int words, unsigned seed);
