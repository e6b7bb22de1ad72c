// Completes an encoder's snapshot in the cache, asking the hub only for what is not there.
#include "host/base/digest.h"
#include "host/hub/blob.h"
#include "host/hub/encoder_files.h"
#include "host/hub/hub.h"
#include "host/hub/settings.h"

typedef struct {
    const qed_hub_repo *repo;
    const qed_observer *observer;
    const char *commit;
    const char *folder;
    bool absent; // the last failure was a file that the hub does not have
} snapshot;

// A plain file, as in a cache that was copied without its links, has no checksum to be held to.
static bool is_sound(const char *path)
{
    g_autofree char *hash = qed_hub_linked_hash(path);
    return hash ? qed_hub_matches(path, hash) : g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static bool pull_file(snapshot *self, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(self->folder, name, NULL);
    if (is_sound(path))
        return true;
    g_auto(qed_hub_file) file = {
        .repo = self->repo, .revision = self->commit, .name = name, .observer = self->observer};
    const bool described = qed_hub_describe(&file, error);
    self->absent = file.absent;
    return described && qed_hub_fetch_blob(&file, error) &&
           qed_hub_link_blob(path, file.hash, error);
}

static bool pull_shards(snapshot *self, GError **error)
{
    g_autoptr(GPtrArray) shards = qed_hub_shards(self->folder, error);
    for (guint i = 0; shards && i < shards->len; i++)
        if (!pull_file(self, shards->pdata[i], error))
            return false;
    return shards != NULL;
}

static bool pull_weights(snapshot *self, GError **error)
{
    if (!qed_hub_is_sharded(self->folder)) {
        const bool pulled = pull_file(self, QED_HUB_WEIGHTS, error);
        if (pulled || !self->absent)
            return pulled;
        g_clear_error(error);
    }
    if (pull_file(self, QED_HUB_SHARD_INDEX, error))
        return pull_shards(self, error);
    if (!self->absent)
        return false;
    g_clear_error(error);
    return qed_fail(error, QED_ERROR_MODEL, "%s has neither %s nor %s; qed reads only safetensors",
                    self->repo->name, QED_HUB_WEIGHTS, QED_HUB_SHARD_INDEX);
}

// A branch is resolved once, so that all files come from one commit even if it moves meanwhile.
static char *resolve_commit(const qed_hub_repo *repo, GError **error)
{
    const bool ask = !qed_hub_offline() && !qed_is_digest(repo->revision, QED_SHA1_DIGITS);
    char *known = ask ? NULL : qed_hub_cached_commit(repo);
    if (known)
        return known;
    g_auto(qed_hub_file) file = {.repo = repo, .revision = repo->revision, .name = QED_HUB_CONFIG};
    return qed_hub_describe(&file, error) ? g_steal_pointer(&file.commit) : NULL;
}

char *qed_hub_pull(const char *name, const char *revision, const qed_observer *observer,
                   GError **error)
{
    if (g_file_test(name, G_FILE_TEST_IS_DIR))
        return qed_hub_locate(name, revision, error);
    g_autoptr(qed_hub_repo) repo = qed_hub_repo_new(name, revision, error);
    g_autofree char *commit = repo ? resolve_commit(repo, error) : NULL;
    if (!commit)
        return NULL;
    g_autofree char *folder = qed_hub_snapshot_path(repo, commit);
    snapshot self = {.repo = repo, .observer = observer, .commit = commit, .folder = folder};
    // The branch moves last: until then, it still leads to the snapshot that was whole before.
    const bool whole = pull_file(&self, QED_HUB_CONFIG, error) &&
                       pull_file(&self, QED_HUB_VOCABULARY, error) && pull_weights(&self, error) &&
                       qed_hub_record_commit(repo, commit, error);
    return whole ? g_steal_pointer(&folder) : NULL;
}
