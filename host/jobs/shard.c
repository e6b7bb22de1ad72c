#include "host/jobs/shard.h"

#include <stdint.h>
#include <string.h>

enum { MOST_SHARDS = 1000000 };
// What a row costs apart from its text, in bytes of text.
enum { ROW_WEIGHT = 16 };

struct qed_shard_reader {
    qed_reader *rows;
    uint64_t at, start, end; // sums of rows' weights; a row belongs where its weight begins
};

bool qed_parse_shard(const char *text, qed_shard *shard, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", -1);
    guint64 number = 0, count = 0;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, MOST_SHARDS, &count, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 0, count, &number, NULL))
        return qed_fail(error, QED_ERROR_USAGE,
                        "--shard takes I/N with I from 1 to N, such as 3/8, not '%s'", text);
    *shard = (qed_shard){(int)(number ? number : count), (int)count};
    return true;
}

static uint64_t weight_of(const qed_segment *row)
{
    return ROW_WEIGHT + strlen(row->src) + strlen(row->mt);
}

static bool weigh(const qed_input *input, uint64_t *total, GError **error)
{
    g_autoptr(qed_reader) rows = qed_reader_open(input, error);
    qed_read read = QED_READ_FAILED;
    for (qed_segment row; rows && (read = qed_reader_next(rows, &row, error)) == QED_READ_ROW;) {
        *total += weight_of(&row);
        qed_segment_clear(&row);
    }
    return read == QED_READ_END;
}

// total * parts / count, without overflow.
static uint64_t share_of(uint64_t total, int parts, int count)
{
    return total / count * parts + total % count * parts / count;
}

qed_shard_reader *qed_shard_reader_open(const qed_input *input, qed_shard shard, GError **error)
{
    uint64_t total = 0;
    qed_reader *rows = weigh(input, &total, error) ? qed_reader_open(input, error) : NULL;
    if (!rows)
        return NULL;
    qed_shard_reader *reader = g_new(qed_shard_reader, 1);
    *reader = (qed_shard_reader){rows, 0, share_of(total, shard.number - 1, shard.count),
                                 share_of(total, shard.number, shard.count)};
    return reader;
}

void qed_shard_reader_free(qed_shard_reader *reader)
{
    if (reader)
        qed_reader_free(reader->rows);
    g_free(reader);
}

qed_read qed_shard_reader_next(qed_shard_reader *reader, qed_segment *segment, GError **error)
{
    while (reader->at < reader->end) {
        const qed_read read = qed_reader_next(reader->rows, segment, error);
        if (read != QED_READ_ROW)
            return read;
        const bool is_ours = reader->at >= reader->start;
        reader->at += weight_of(segment);
        if (is_ours)
            return QED_READ_ROW;
        qed_segment_clear(segment);
    }
    return QED_READ_END;
}

double qed_shard_reader_progress(const qed_shard_reader *reader)
{
    if (reader->at >= reader->end)
        return 1;
    return (double)(MAX(reader->at, reader->start) - reader->start) /
           (double)(reader->end - reader->start);
}
