#include "host/hub/cache.h"

#include "host/base/atomic_file.h"
#include "host/base/digest.h"
#include "host/hub/settings.h"

#include <string.h>
#include <unistd.h>

// No part starts with a dot, so none leads out of its folder.
#define PART "[A-Za-z0-9_][A-Za-z0-9_.+-]*"

static bool check_names(const char *name, const char *revision, GError **error)
{
    if (!g_regex_match_simple("^" PART "(/" PART ")?\\z", name, G_REGEX_RAW, 0))
        return qed_fail(error, QED_ERROR_MODEL,
                        "'%s' is neither a folder nor a hub name such as OWNER/MODEL", name);
    if (!g_regex_match_simple("^" PART "(/" PART ")*\\z", revision, G_REGEX_RAW, 0))
        return qed_fail(error, QED_ERROR_MODEL, "'%s' is not a commit, a branch or a tag",
                        revision);
    return true;
}

qed_hub_repo *qed_hub_repo_new(const char *name, const char *revision, GError **error)
{
    revision = revision ? revision : "main";
    if (!check_names(name, revision, error))
        return NULL;
    g_autofree char *cache = qed_hub_cache_folder();
    g_autoptr(GString) leaf = g_string_new("models/");
    g_string_replace(g_string_append(leaf, name), "/", "--", 0);

    qed_hub_repo *repo = g_new(qed_hub_repo, 1);
    *repo = (qed_hub_repo){.name = g_strdup(name),
                           .revision = g_strdup(revision),
                           .folder = g_build_filename(cache, leaf->str, NULL),
                           .locks = g_build_filename(cache, ".locks", leaf->str, NULL)};
    return repo;
}

void qed_hub_repo_free(qed_hub_repo *repo)
{
    if (!repo)
        return;
    g_free(repo->name);
    g_free(repo->revision);
    g_free(repo->folder);
    g_free(repo->locks);
    g_free(repo);
}

static char *ref_path(const qed_hub_repo *repo)
{
    return g_build_filename(repo->folder, "refs", repo->revision, NULL);
}

char *qed_hub_cached_commit(const qed_hub_repo *repo)
{
    if (qed_is_digest(repo->revision, QED_SHA1_DIGITS))
        return g_strdup(repo->revision);
    g_autofree char *path = ref_path(repo);
    g_autofree char *commit = NULL;
    if (!g_file_get_contents(path, &commit, NULL, NULL))
        return NULL;
    return qed_is_digest(g_strstrip(commit), QED_SHA1_DIGITS) ? g_steal_pointer(&commit) : NULL;
}

bool qed_hub_record_commit(const qed_hub_repo *repo, const char *commit, GError **error)
{
    g_autofree char *known = qed_hub_cached_commit(repo);
    if (g_strcmp0(known, commit) == 0)
        return true;
    g_autofree char *path = ref_path(repo);
    if (!qed_hub_make_parent(path, error))
        return false;
    g_autoptr(qed_atomic_file) file = qed_atomic_file_open(path, error);
    if (!file)
        return false;
    (void)fputs(commit, qed_atomic_file_stream(file)); // huggingface_hub allows no newline
    return qed_atomic_file_commit(file, error);
}

char *qed_hub_snapshot_path(const qed_hub_repo *repo, const char *commit)
{
    return g_build_filename(repo->folder, "snapshots", commit, NULL);
}

char *qed_hub_blob_path(const qed_hub_repo *repo, const char *hash)
{
    return g_build_filename(repo->folder, "blobs", hash, NULL);
}

bool qed_hub_is_hash(const char *text)
{
    return qed_is_digest(text, QED_SHA256_DIGITS) || qed_is_digest(text, QED_SHA1_DIGITS);
}

char *qed_hub_linked_hash(const char *path)
{
    g_autofree char *target = g_file_read_link(path, NULL);
    const char *blobs = target ? g_strrstr(target, "/blobs/") : NULL;
    const char *hash = blobs ? blobs + strlen("/blobs/") : NULL;
    return qed_hub_is_hash(hash) ? g_strdup(hash) : NULL;
}

bool qed_hub_link_blob(const char *path, const char *hash, GError **error)
{
    if (!qed_hub_make_parent(path, error))
        return false;
    g_autofree char *target = g_strconcat("../../blobs/", hash, NULL);
    // Renaming replaces a link in one step, whoever else is making it too.
    g_autofree char *fresh = g_strdup_printf("%s.%08x.link", path, g_random_int());
    return (symlink(target, fresh) == 0 && rename(fresh, path) == 0) ||
           qed_fail_errno(error, "create the link", path);
}

bool qed_hub_make_parent(const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return g_mkdir_with_parents(parent, 0777) == 0 || qed_fail_errno(error, "create", parent);
}
