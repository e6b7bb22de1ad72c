#include "host/labels/blocks.h"

#include "host/base/limits.h"
#include "host/formats/lockstep.h"

// Each row counts for more than its text, or a block could hold any number of empty ones.
enum { BLOCK_BYTES = 8 * QED_MIB, ROW_BYTES = 64 };

struct qed_blocks {
    GPtrArray *files;
    GPtrArray *ahead; // the block after the one handed out
    bool ended;
    double progress;
};

static GPtrArray *new_block(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)qed_triplet_free);
}

static bool read_ahead(qed_blocks *blocks, GError **error)
{
    for (size_t bytes = 0; bytes < BLOCK_BYTES && !blocks->ended; bytes += ROW_BYTES) {
        qed_line lines[QED_TRIPLET_PARTS];
        const qed_read read = qed_lockstep_read(blocks->files, lines, error);
        blocks->ended = read != QED_READ_ROW;
        if (blocks->ended)
            return read == QED_READ_END;
        qed_triplet *triplet = g_new0(qed_triplet, 1);
        triplet->line = lines[QED_TRIPLET_SRC].number;
        for (int part = 0; part < QED_TRIPLET_PARTS; part++) {
            triplet->text[part] = g_strdup(lines[part].text);
            bytes += lines[part].length;
        }
        g_ptr_array_add(blocks->ahead, triplet);
    }
    return true;
}

qed_blocks *qed_blocks_open(const char *const *paths, const char *encoding, GError **error)
{
    GPtrArray *files = qed_lockstep_open(paths, QED_TRIPLET_PARTS, encoding, error);
    if (!files)
        return NULL;
    g_autoptr(qed_blocks) blocks = g_new(qed_blocks, 1);
    *blocks = (qed_blocks){.files = files, .ahead = new_block()};
    return read_ahead(blocks, error) ? g_steal_pointer(&blocks) : NULL;
}

void qed_blocks_free(qed_blocks *blocks)
{
    if (!blocks)
        return;
    g_ptr_array_unref(blocks->files);
    g_ptr_array_unref(blocks->ahead);
    g_free(blocks);
}

GPtrArray *qed_blocks_next(qed_blocks *blocks, GError **error)
{
    g_autoptr(GPtrArray) block = blocks->ahead;
    blocks->ahead = new_block();
    blocks->progress = qed_lines_progress(blocks->files->pdata[QED_TRIPLET_SRC]);
    if (!read_ahead(blocks, error))
        return NULL;
    if (blocks->ended) {
        g_ptr_array_extend_and_steal(block, blocks->ahead);
        blocks->ahead = new_block();
        blocks->progress = 1;
    }
    return g_steal_pointer(&block);
}

double qed_blocks_progress(const qed_blocks *blocks)
{
    return blocks->progress;
}
