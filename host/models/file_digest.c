#include "host/models/file_digest.h"

#include "device/cache.h"
#include "host/base/digest.h"
#include "host/base/home.h"
#include "host/base/limits.h"

#include <stdint.h>
#include <sys/stat.h>

// Below this, hashing takes a few milliseconds and is not worth remembering.
enum { SMALL_FILE = 16 * QED_MIB };

char *qed_file_digest(const char *path, GError **error)
{
    struct stat file;
    if (stat(path, &file) != 0 || file.st_size < SMALL_FILE)
        return qed_sha256_file(path, error);
    g_autofree char *key =
        g_strdup_printf("%s %ju %jd %jd.%ld", path, (uintmax_t)file.st_ino, (intmax_t)file.st_size,
                        (intmax_t)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
    g_autoptr(GBytes) known = qed_cache_load(qed_home(), "digests", key);
    if (known)
        return g_strndup(g_bytes_get_data(known, NULL), g_bytes_get_size(known));
    char *digest = qed_sha256_file(path, error);
    if (digest)
        qed_cache_store(qed_home(), "digests", key, digest, QED_SHA256_DIGITS);
    return digest;
}
