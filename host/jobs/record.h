// The JSON files that say which job some rows came from, and how far it got.
#pragma once

#include "host/base/json.h"
#include "host/formats/out/format.h"
#include "host/jobs/shard.h"

#define QED_RECORD_SUFFIX ".done"        // after the output's name: a finished job's record
#define QED_DRAFT_SUFFIX ".unfinished"   // the folder of a job that is under way
#define QED_DRAFT_RECORD "progress.json" // in that folder

typedef struct {
    json_t *settings; // all that shapes the rows, as texts under the names that a user knows
    qed_shard shard;
    size_t rows;
    json_t *files; // for each file of the format: its size in a draft, and else its SHA-256
} qed_record;

void qed_record_clear(qed_record *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qed_record, qed_record_clear)

bool qed_record_save(const qed_record *record, const char *path, GError **error);
bool qed_record_load(qed_record *record, const char *path, GError **error);

// Of a record that was loaded.
const qed_output_format *qed_record_format(const qed_record *record);

// The first setting that differs, as "NAME (VALUE, not OTHER)", or NULL if none does.
char *qed_settings_difference(json_t *settings, json_t *others);

// The `files` of a record for the finished `output`.
json_t *qed_output_digests(const qed_output_format *format, const char *output, GError **error);
// Fails unless the files of `output` are those of the record.
bool qed_record_check_output(const qed_record *record, const char *output, GError **error);
