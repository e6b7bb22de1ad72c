#include "host/base/io.h"

#include <errno.h>
#include <unistd.h>

bool qed_read_at(int descriptor, const char *name, void *data, size_t size, uint64_t offset,
                 GError **error)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            pread(descriptor, (char *)data + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return qed_fail(error, QED_ERROR_SYSTEM, "%s ends too early", name);
        if (got < 0 && errno != EINTR)
            return qed_fail_errno(error, "read", name);
        done += (size_t)MAX(got, 0);
    }
    return true;
}

void qed_remove_files(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        unlink(path);
    }
    rmdir(folder);
}
