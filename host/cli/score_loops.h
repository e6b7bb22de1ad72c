// The two ways in which `qed score` takes rows from its input to its output.
#pragma once

#include "host/cli/scoring.h"
#include "host/jobs/job.h"

// Of `text`, both use what describes the text, and set the rest themselves.

// Answers each row as it comes.
bool qed_score_stream(const qed_output *output, qed_scoring_options *scoring,
                      qed_scorer_options text, GError **error);
// For --shard and --resume.
bool qed_score_job(const qed_job_options *options, qed_scoring_options *scoring,
                   qed_scorer_options text, GError **error);
