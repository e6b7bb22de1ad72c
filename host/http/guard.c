#include "host/http/guard.h"

#include "host/base/digest.h"
#include "host/net/address.h"
#include "host/net/keys.h"

#include <openssl/crypto.h>
#include <string.h>

#define BEARER "Bearer "

enum { SHORTEST_TOKEN = 16 };

bool qed_is_loopback_host(const char *host)
{
    g_autoptr(GUri) uri = NULL;
    if (host && !strpbrk(host, "@/?#%")) {
        g_autofree char *url = g_strconcat("http://", host, NULL);
        uri = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
    }
    const char *name = uri ? g_uri_get_host(uri) : NULL;
    return name && (g_ascii_strcasecmp(name, "localhost") == 0 || qed_is_loopback(name));
}

bool qed_is_own_origin(const char *origin, const char *host, bool tls)
{
    g_autofree char *own = g_strconcat(tls ? "https://" : "http://", host, NULL);
    return !origin || (host && g_ascii_strcasecmp(origin, own) == 0);
}

char *qed_read_token(const char *path, GError **error)
{
    g_autofree char *token = qed_read_secret_file(path, error);
    if (!token)
        return NULL;
    if (strlen(g_strstrip(token)) >= SHORTEST_TOKEN && !strchr(token, '\n'))
        return qed_sha256(token, strlen(token));
    qed_fail(error, QED_ERROR_INPUT,
             "%s must be one line of %d characters or more, as from 'openssl rand -hex 32'", path,
             SHORTEST_TOKEN);
    return NULL;
}

bool qed_bears_token(const char *authorization, const char *digest)
{
    if (!authorization || g_ascii_strncasecmp(authorization, BEARER, strlen(BEARER)) != 0)
        return false;
    const char *token = authorization + strlen(BEARER);
    g_autofree char *given = qed_sha256(token, strlen(token));
    return CRYPTO_memcmp(given, digest, QED_SHA256_DIGITS) == 0;
}
