#include "host/training/spool.h"

#include "host/base/io.h"

#include <fcntl.h>
#include <unistd.h>

struct qed_spool {
    char *name;
    int descriptor;
    GArray *starts; // of uint64_t, and then the end
};

// NFS and others have no nameless files, so there a kill can leave an empty one behind.
static int open_nameless(const char *folder)
{
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    g_autofree char *path = g_build_filename(folder, "spool-XXXXXX", NULL);
    if (descriptor < 0 && (descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600)) >= 0)
        unlink(path);
    return descriptor;
}

qed_spool *qed_spool_new(const char *folder, GError **error)
{
    const int descriptor = open_nameless(folder);
    if (descriptor < 0) {
        qed_fail_errno(error, "write in", folder);
        return NULL;
    }
    qed_spool *spool = g_new(qed_spool, 1);
    *spool = (qed_spool){g_strconcat("a scratch file in ", folder, NULL), descriptor,
                         g_array_new(false, true, sizeof(uint64_t))};
    g_array_set_size(spool->starts, 1);
    return spool;
}

void qed_spool_free(qed_spool *spool)
{
    if (!spool)
        return;
    close(spool->descriptor);
    g_array_unref(spool->starts);
    g_free(spool->name);
    g_free(spool);
}

size_t qed_spool_count(const qed_spool *spool)
{
    return spool->starts->len - 1;
}

bool qed_spool_add(qed_spool *spool, const void *data, size_t size, GError **error)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written = write(spool->descriptor, (const char *)data + done, size - done);
        if (written < 0)
            return qed_fail_errno(error, "write", spool->name);
        done += (size_t)written;
    }
    const uint64_t end = g_array_index(spool->starts, uint64_t, qed_spool_count(spool)) + size;
    g_array_append_val(spool->starts, end);
    return true;
}

size_t qed_spool_size(const qed_spool *spool, size_t index)
{
    const uint64_t *start = &g_array_index(spool->starts, uint64_t, index);
    return start[1] - start[0];
}

void *qed_spool_get(const qed_spool *spool, size_t index, GError **error)
{
    const uint64_t *start = &g_array_index(spool->starts, uint64_t, index);
    g_autofree void *record = g_malloc(start[1] - start[0]);
    const bool read =
        qed_read_at(spool->descriptor, spool->name, record, start[1] - start[0], start[0], error);
    return read ? g_steal_pointer(&record) : NULL;
}
