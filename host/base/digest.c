#include "host/base/digest.h"

#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { CHUNK_BYTES = 1 << 18 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)

static EVP_MD_CTX *begin(const EVP_MD *algorithm, const void *bytes, size_t length)
{
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    // Only a lack of memory fails here, and GLib ends the process on that everywhere else too.
    if (!hash || !EVP_DigestInit(hash, algorithm) || !EVP_DigestUpdate(hash, bytes, length))
        g_error("OpenSSL cannot start a hash");
    return hash;
}

static char *finish(EVP_MD_CTX *hash)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    EVP_DigestFinal(hash, digest, &length);
    GString *hex = g_string_new(NULL);
    for (unsigned i = 0; i < length; i++)
        g_string_append_printf(hex, "%02x", digest[i]);
    return g_string_free(hex, false);
}

static bool add_file(EVP_MD_CTX *hash, const char *path, GError **error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return qed_fail_errno(error, "read", path);
    g_autofree char *chunk = g_malloc(CHUNK_BYTES);
    for (size_t length = 0; (length = fread(chunk, 1, CHUNK_BYTES, file)) > 0;)
        EVP_DigestUpdate(hash, chunk, length);
    const bool done = !ferror(file) || qed_fail_errno(error, "read", path);
    (void)fclose(file);
    return done;
}

char *qed_sha256(const void *bytes, size_t length)
{
    g_autoptr(EVP_MD_CTX) hash = begin(EVP_sha256(), bytes, length);
    return finish(hash);
}

char *qed_sha256_file(const char *path, GError **error)
{
    g_autoptr(EVP_MD_CTX) hash = begin(EVP_sha256(), "", 0);
    return add_file(hash, path, error) ? finish(hash) : NULL;
}

char *qed_git_sha1_file(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        qed_fail_errno(error, "read", path);
        return NULL;
    }
    g_autofree char *header = g_strdup_printf("blob %lld", (long long)status.st_size);
    g_autoptr(EVP_MD_CTX) hash = begin(EVP_sha1(), header, strlen(header) + 1);
    return add_file(hash, path, error) ? finish(hash) : NULL;
}

bool qed_is_digest(const char *text, size_t digits)
{
    return text && strspn(text, "0123456789abcdef") == digits && text[digits] == '\0';
}
