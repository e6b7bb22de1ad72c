#include "host/base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct qed_atomic_file {
    char *path;
    char *temporary; // NULL while the data has no name
    FILE *stream;
    bool direct;
};

static char *temporary_name(const char *path)
{
    return g_strdup_printf("%s.%08x.part", path, g_random_int());
}

// A nameless file leaves nothing behind after a kill. NFS and others have none.
static int open_temporary(qed_atomic_file *file)
{
    g_autofree char *folder = g_path_get_dirname(file->path);
    const int nameless = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (nameless >= 0)
        return nameless;
    g_autofree char *name = temporary_name(file->path);
    const int named = open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    if (named >= 0)
        file->temporary = g_steal_pointer(&name);
    return named;
}

qed_atomic_file *qed_atomic_file_open(const char *path, GError **error)
{
    g_autoptr(qed_atomic_file) file = g_new0(qed_atomic_file, 1);
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    char resolved[PATH_MAX];
    file->direct = exists && !S_ISREG(old.st_mode);
    file->path = g_strdup(!file->direct && realpath(path, resolved) ? resolved : path);

    const int descriptor = file->direct ? open(path, O_WRONLY | O_CLOEXEC) : open_temporary(file);
    if (descriptor >= 0)
        file->stream = fdopen(descriptor, "w");
    if (!file->stream || (exists && !file->direct && fchmod(descriptor, old.st_mode & 0777) != 0)) {
        qed_fail_errno(error, "write", path);
        return NULL;
    }
    return g_steal_pointer(&file);
}

FILE *qed_atomic_file_stream(qed_atomic_file *file)
{
    return file->stream;
}

bool qed_atomic_file_sync(qed_atomic_file *file, GError **error)
{
    if (fflush(file->stream) != 0 || ferror(file->stream) ||
        (!file->direct && fsync(fileno(file->stream)) != 0))
        return qed_fail_errno(error, "write", file->path);
    return true;
}

static bool give_name(qed_atomic_file *file)
{
    g_autofree char *handle = g_strdup_printf("/proc/self/fd/%d", fileno(file->stream));
    file->temporary = temporary_name(file->path);
    return linkat(AT_FDCWD, handle, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) == 0;
}

bool qed_atomic_file_commit(qed_atomic_file *file, GError **error)
{
    if (!qed_atomic_file_sync(file, error))
        return false;
    if (file->direct)
        return true;
    if ((!file->temporary && !give_name(file)) || rename(file->temporary, file->path) != 0)
        return qed_fail_errno(error, "write", file->path);
    g_free(g_steal_pointer(&file->temporary));
    return true;
}

void qed_atomic_file_free(qed_atomic_file *file)
{
    if (!file)
        return;
    if (file->stream)
        (void)fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    g_free(file->temporary);
    g_free(file->path);
    g_free(file);
}
