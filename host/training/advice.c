#include "host/training/advice.h"

#include "host/models/store.h"

enum { FEW_PAIRS = 1000 };

static size_t count_of(const qed_corpus *corpus)
{
    return corpus ? qed_corpus_count(corpus) : 0;
}

static bool is_taught(qed_corpora data, int output)
{
    return (data.human && qed_corpus_has(data.human, output)) ||
           (data.artificial && output != QED_SRC_WORDS && qed_corpus_has(data.artificial, output));
}

void qed_advise(const qed_training *job, qed_corpora data, const qed_member *start)
{
    for (int output = 0; output < QED_OUTPUTS; output++) {
        const char *name = qed_output_names[output];
        const bool taught = is_taught(data, output);
        if (!taught && !start->supplies[output])
            qed_report_notice(job->observer,
                              "no label teaches the output '%s', so the model will not score on "
                              "its own; --init or --teacher can supply it",
                              name);
        else if (taught && !qed_corpus_has(data.dev, output))
            qed_report_notice(
                job->observer,
                "--dev has no labels for the output '%s', which is neither measured nor tuned",
                name);
    }
    const size_t pairs = count_of(data.human) + count_of(data.artificial);
    if (!job->init && pairs < FEW_PAIRS)
        qed_report_notice(
            job->observer, "%zu pairs are few for a new model; --init %s starts from a trained one",
            pairs, start->architecture == QED_CEQE ? QED_OFFLINE_MODEL : QED_DEFAULT_MODEL);
}
