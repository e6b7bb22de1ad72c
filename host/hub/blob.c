#include "host/hub/blob.h"

#include "host/base/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

bool qed_hub_matches(const char *path, const char *hash)
{
    g_autofree char *actual = qed_is_digest(hash, QED_SHA256_DIGITS)
                                  ? qed_sha256_file(path, NULL)
                                  : qed_git_sha1_file(path, NULL);
    return g_strcmp0(actual, hash) == 0;
}

static bool download_checked(const qed_hub_file *file, const char *partial, GError **error)
{
    // Bytes left by an earlier run may be the ones at fault, so that earns one fresh start.
    for (int tries = g_file_test(partial, G_FILE_TEST_EXISTS) ? 2 : 1; tries > 0; tries--) {
        if (!qed_hub_download(file, partial, error))
            return false;
        if (qed_hub_matches(partial, file->hash))
            return true;
        unlink(partial);
    }
    return qed_fail(error, QED_ERROR_NETWORK,
                    "%s of %s arrived damaged and was discarded: its checksum is not %s",
                    file->name, file->repo->name, file->hash);
}

static bool fetch_under_lock(const qed_hub_file *file, GError **error)
{
    g_autofree char *blob = qed_hub_blob_path(file->repo, file->hash);
    if (qed_hub_matches(blob, file->hash))
        return true;
    if (unlink(blob) == 0)
        qed_report_notice(file->observer, "the cached %s was damaged", file->name);
    g_autofree char *partial = g_strconcat(blob, ".incomplete", NULL);
    return qed_hub_make_parent(blob, error) && download_checked(file, partial, error) &&
           (rename(partial, blob) == 0 || qed_fail_errno(error, "write", blob));
}

static bool wait_for_lock(int lock, const qed_hub_file *file)
{
    if (flock(lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        qed_report_notice(file->observer, "waiting for another download of %s", file->name);
    return flock(lock, LOCK_EX) == 0;
}

bool qed_hub_fetch_blob(const qed_hub_file *file, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s.lock", file->repo->locks, file->hash);
    if (!qed_hub_make_parent(path, error))
        return false;
    const int lock = open(path, O_CREAT | O_RDWR | O_CLOEXEC, 0666);
    if (lock < 0)
        return qed_fail_errno(error, "create", path);
    const bool done = (wait_for_lock(lock, file) || qed_fail_errno(error, "lock", path)) &&
                      fetch_under_lock(file, error);
    close(lock);
    return done;
}
