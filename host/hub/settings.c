#include "host/hub/settings.h"

#include <string.h>

enum { DEFAULT_PATIENCE = 30, LONGEST_PATIENCE = 86400 };

// The value of the first of `names` that is set and not empty.
static const char *first_value(const char *const *names)
{
    for (; *names; names++) {
        const char *value = g_getenv(*names);
        if (value && *value)
            return value;
    }
    return NULL;
}
#define VARIABLE(...) first_value((const char *const[]){__VA_ARGS__, NULL})

static bool is_on(const char *value)
{
    return value && g_regex_match_simple("^(1|on|yes|true)$", value, G_REGEX_CASELESS, 0);
}

static char *absolute(const char *path)
{
    return g_str_has_prefix(path, "~/") ? g_build_filename(g_get_home_dir(), path + 2, NULL)
                                        : g_canonicalize_filename(path, NULL);
}

// `chosen` if it is given, else `leaf` in the Hugging Face home folder.
static char *path_in_home(const char *chosen, const char *leaf)
{
    if (chosen)
        return absolute(chosen);
    const char *variable = VARIABLE("HF_HOME");
    g_autofree char *home = variable
                                ? absolute(variable)
                                : g_build_filename(g_get_user_cache_dir(), "huggingface", NULL);
    return g_build_filename(home, leaf, NULL);
}

char *qed_hub_cache_folder(void)
{
    return path_in_home(VARIABLE("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"), "hub");
}

char *qed_hub_endpoint(void)
{
    const char *endpoint = VARIABLE("HF_ENDPOINT");
    if (!endpoint)
        return g_strdup("https://huggingface.co");
    return g_strndup(endpoint, strlen(endpoint) - (g_str_has_suffix(endpoint, "/") ? 1 : 0));
}

char *qed_hub_token(void)
{
    if (is_on(VARIABLE("HF_HUB_DISABLE_IMPLICIT_TOKEN")))
        return NULL;
    g_autofree char *token = g_strdup(VARIABLE("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"));
    g_autofree char *path = path_in_home(VARIABLE("HF_TOKEN_PATH"), "token");
    if (!token && !g_file_get_contents(path, &token, NULL, NULL))
        return NULL;
    return *g_strstrip(token) ? g_steal_pointer(&token) : NULL;
}

char *qed_hub_certificates(void)
{
    return g_strdup(VARIABLE("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"));
}

bool qed_hub_offline(void)
{
    return is_on(VARIABLE("HF_HUB_OFFLINE"));
}

long qed_hub_patience(void)
{
    const char *value = VARIABLE("HF_HUB_DOWNLOAD_TIMEOUT");
    const gint64 seconds = value ? g_ascii_strtoll(value, NULL, 10) : 0;
    return seconds > 0 ? (long)MIN(seconds, LONGEST_PATIENCE) : DEFAULT_PATIENCE;
}
