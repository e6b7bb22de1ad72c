#include "host/net/keys.h"

#include "host/base/limits.h"

#include <string.h>
#include <sys/stat.h>
#include <zmq.h>

#define SECRET_MARK "secret "

enum { KEY_BYTES = 32, KEY_LENGTH = sizeof(qed_key) - 1 };

bool qed_parse_key(const char *text, qed_key *key)
{
    uint8_t bytes[KEY_BYTES];
    if (strlen(text) != KEY_LENGTH || !g_str_is_ascii(text) || !zmq_z85_decode(bytes, text))
        return false;
    memcpy(key->text, text, sizeof key->text);
    return true;
}

static bool write_line(const char *path, const char *line, int mode, GError **error)
{
    return g_file_set_contents_full(
        path, line, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, mode, error);
}

static bool check_absent(const char *path, GError **error)
{
    return !g_file_test(path, G_FILE_TEST_EXISTS) ||
           qed_fail(error, QED_ERROR_INPUT, "will not replace %s", path);
}

bool qed_write_secret_file(const char *path, const char *text, GError **error)
{
    return check_absent(path, error) && write_line(path, text, 0600, error);
}

bool qed_make_keys(const char *prefix, GError **error)
{
    g_autofree char *secret_path = g_strconcat(prefix, ".key", NULL);
    g_autofree char *public_path = g_strconcat(prefix, ".pub", NULL);
    if (!check_absent(secret_path, error) || !check_absent(public_path, error))
        return false;
    qed_keys keys;
    if (zmq_curve_keypair(keys.public.text, keys.secret.text) != 0)
        return qed_fail(error, QED_ERROR_SYSTEM, "this ZeroMQ was built without CURVE");
    g_autofree char *name = g_strdelimit(g_path_get_basename(prefix), "\r\n", ' ');
    g_autofree char *secret = g_strconcat(SECRET_MARK, keys.secret.text, "\n", NULL);
    g_autofree char *public = g_strconcat(keys.public.text, " ", name, "\n", NULL);
    return qed_write_secret_file(secret_path, secret, error) &&
           write_line(public_path, public, 0644, error);
}

static char *read_small_file(const char *path, struct stat *status, GError **error)
{
    char *text = NULL;
    if (stat(path, status) != 0)
        qed_fail_errno(error, "read", path);
    else if (!S_ISREG(status->st_mode) || status->st_size > QED_MIB)
        qed_fail(error, QED_ERROR_INPUT, "%s is not a file of at most 1 MiB", path);
    else
        g_file_get_contents(path, &text, NULL, error);
    return text;
}

char *qed_read_secret_file(const char *path, GError **error)
{
    struct stat status;
    g_autofree char *text = read_small_file(path, &status, error);
    if (!text || !(status.st_mode & S_IROTH))
        return g_steal_pointer(&text);
    qed_fail(error, QED_ERROR_INPUT,
             "%s must hold a secret, but every user can read it; 'chmod o-r %s' mends that", path,
             path);
    return NULL;
}

GHashTable *qed_read_public_keys(const char *path, GError **error)
{
    struct stat status;
    g_autofree char *text = read_small_file(path, &status, error);
    if (!text)
        return NULL;
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (int i = 0; lines[i]; i++) {
        char *word = g_strchug(lines[i]);
        word[strcspn(word, " \t\r")] = '\0';
        if (qed_parse_key(word, &(qed_key){0})) {
            g_hash_table_add(keys, g_strdup(word));
        } else if (*word && *word != '#') {
            qed_fail(error, QED_ERROR_INPUT, "%s:%d: not a public key, as a .pub file holds", path,
                     i + 1);
            return NULL;
        }
    }
    return g_steal_pointer(&keys);
}

static bool read_secret(const char *path, qed_keys *keys, GError **error)
{
    g_autofree char *text = qed_read_secret_file(path, error);
    if (!text)
        return false;
    return (g_str_has_prefix(text, SECRET_MARK) &&
            qed_parse_key(g_strchomp(text + strlen(SECRET_MARK)), &keys->secret) &&
            zmq_curve_public(keys->public.text, keys->secret.text) == 0) ||
           qed_fail(error, QED_ERROR_INPUT, "%s is not a .key file from 'qed keygen'", path);
}

static bool read_peer(const char *path, qed_key *key, GError **error)
{
    g_autoptr(GHashTable) keys = qed_read_public_keys(path, error);
    if (!keys)
        return false;
    g_autoptr(GList) all = g_hash_table_get_keys(keys);
    return (all && !all->next && qed_parse_key(all->data, key)) ||
           qed_fail(error, QED_ERROR_INPUT, "%s must hold exactly one public key", path);
}

bool qed_read_keys(const char *secret_path, const char *peer_path, qed_keys *keys, GError **error)
{
    *keys = (qed_keys){0};
    if (secret_path && !read_secret(secret_path, keys, error))
        return false;
    if (peer_path && g_strcmp0(peer_path, secret_path) != 0)
        return read_peer(peer_path, &keys->peer, error);
    keys->peer = peer_path ? keys->public : (qed_key){""};
    return true;
}
