#include "host/scoring/verdicts.h"

#include "firmware/model/inputs/empty_sides.h"

#include <math.h>
#include <string.h>

static unsigned tag_count(const qed_result *result, qed_tag_kind kind)
{
    return kind == QED_SRC_WORDS ? result->src_words->len
                                 : result->mt_words->len + (kind == QED_GAPS);
}

static qed_verdict *make_verdicts(qed_result *result, qed_tag_kind kind)
{
    const unsigned count = tag_count(result, kind);
    result->verdicts[kind] = g_array_sized_new(false, true, sizeof(qed_verdict), count);
    g_array_set_size(result->verdicts[kind], count);
    return &g_array_index(result->verdicts[kind], qed_verdict, 0);
}

// The words with nothing between them, in one case and one form of accents.
static char *bare_text(const char *text, const GArray *words)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    for (unsigned i = 0; i < words->len; i++) {
        const qed_word *word = &g_array_index(words, qed_word, i);
        g_string_append_len(joined, text + word->byte_start, word->byte_end - word->byte_start);
    }
    g_autofree char *folded = g_utf8_casefold(joined->str, (gssize)joined->len);
    return g_utf8_normalize(folded, -1, G_NORMALIZE_NFD);
}

// Numbers and symbols rightly stay as they are, so a copy needs a letter.
static bool is_copy(const qed_result *result)
{
    if (result->src_words->len != result->mt_words->len)
        return false;
    g_autofree char *src = bare_text(result->segment.src, result->src_words);
    g_autofree char *mt = bare_text(result->segment.mt, result->mt_words);
    if (strcmp(src, mt) != 0)
        return false;
    for (const char *at = src; *at; at = g_utf8_next_char(at))
        if (g_unichar_isalpha(g_utf8_get_char(at)))
            return true;
    return false;
}

bool qed_judge_text(qed_result *result)
{
    const bool no_src = result->src_words->len == 0, no_mt = result->mt_words->len == 0;
    result->flags |= (no_src ? QED_FLAG_EMPTY_SRC : 0) | (no_mt ? QED_FLAG_EMPTY_MT : 0) |
                     (is_copy(result) ? QED_FLAG_COPIED : 0);
    if (!no_src && !no_mt)
        return false;
    const qed_empty_verdict verdict = qed_judge_empty(!no_src, !no_mt);
    result->hter = verdict.hter;
    for (qed_tag_kind kind = QED_MT_WORDS; kind < QED_TAG_KINDS; kind++) {
        const bool bad = kind != QED_GAPS || verdict.gaps_are_bad;
        qed_verdict *verdicts = make_verdicts(result, kind);
        for (unsigned i = 0; i < tag_count(result, kind); i++)
            verdicts[i] = (qed_verdict){bad, bad};
    }
    return true;
}

bool qed_begin_result(qed_result *result, qed_splitter *splitter, qed_pair *pair)
{
    const qed_segment *segment = &result->segment;
    result->src_words = qed_split_words(splitter, segment->src);
    result->mt_words = qed_split_words(splitter, segment->mt);
    *pair = (qed_pair){
        {segment->src, result->src_words}, {segment->mt, result->mt_words}, segment->annotations};
    return !qed_judge_text(result);
}

static qed_verdict vote(const GPtrArray *members, const qed_estimate *estimates, qed_tag_kind kind,
                        unsigned index)
{
    float p_bad = 0, threshold = 0, voters = 0;
    int lead = 0;
    for (unsigned m = 0; m < members->len; m++) {
        const qed_member *member = members->pdata[m];
        if (!member->supplies[kind])
            continue;
        p_bad += estimates[m].p_bad[kind][index];
        threshold += member->thresholds[kind];
        lead += estimates[m].p_bad[kind][index] >= member->thresholds[kind] ? 1 : -1;
        voters++;
    }
    return (qed_verdict){p_bad / voters, lead != 0 ? lead > 0 : p_bad >= threshold};
}

void qed_combine_estimates(const GPtrArray *members, const qed_estimate *estimates,
                           qed_result *result)
{
    float hter = 0, voters = 0;
    for (unsigned m = 0; m < members->len; m++) {
        if (estimates[m].windows > 1)
            result->flags |= QED_FLAG_LONG;
        if (estimates[m].foreign)
            result->flags |= QED_FLAG_UNTRAINED_PAIR;
        if (estimates[m].unsound)
            hter = NAN;
        if (((const qed_member *)members->pdata[m])->supplies[QED_HTER]) {
            hter += MIN(estimates[m].hter, 1);
            voters++;
        }
    }
    result->hter = hter / voters;
    for (qed_tag_kind kind = QED_MT_WORDS; kind < QED_TAG_KINDS; kind++) {
        qed_verdict *verdicts = make_verdicts(result, kind);
        for (unsigned i = 0; i < tag_count(result, kind); i++)
            verdicts[i] = vote(members, estimates, kind, i);
    }
}
