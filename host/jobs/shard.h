// One of N runs of consecutive rows, which hold about equal amounts of text.
#pragma once

#include "host/formats/reader.h"

typedef struct {
    int number, count; // from 1
} qed_shard;

// Reads "I/N". 0 is another name for N, so that arrays may count from either 0 or 1.
bool qed_parse_shard(const char *text, qed_shard *shard, GError **error);

typedef struct qed_shard_reader qed_shard_reader;

// Reads the whole input once to find the shard in it, so any bad row fails here.
qed_shard_reader *qed_shard_reader_open(const qed_input *input, qed_shard shard, GError **error);
void qed_shard_reader_free(qed_shard_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_shard_reader, qed_shard_reader_free)

// As qed_reader_next. A row has the id that it has in the whole input.
qed_read qed_shard_reader_next(qed_shard_reader *reader, qed_segment *segment, GError **error);
// The share of the shard that has been read.
double qed_shard_reader_progress(const qed_shard_reader *reader);
