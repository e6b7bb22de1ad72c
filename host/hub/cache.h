// The layout of the Hugging Face cache. In a repository's folder, blobs/HASH holds content,
// snapshots/COMMIT/FILE links to a blob, and refs/BRANCH holds a commit.
#pragma once

#include "host/base/error.h"

typedef struct {
    char *name;
    char *revision;
    char *folder;
    char *locks; // the folder of its lock files
} qed_hub_repo;

// Fails unless `name` and `revision` (NULL for "main") are well formed, and so safe in a path.
qed_hub_repo *qed_hub_repo_new(const char *name, const char *revision, GError **error);
void qed_hub_repo_free(qed_hub_repo *repo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qed_hub_repo, qed_hub_repo_free)

// The commit that the revision is, or stood for at the last pull; NULL if there has been none.
char *qed_hub_cached_commit(const qed_hub_repo *repo);
bool qed_hub_record_commit(const qed_hub_repo *repo, const char *commit, GError **error);

char *qed_hub_snapshot_path(const qed_hub_repo *repo, const char *commit);
char *qed_hub_blob_path(const qed_hub_repo *repo, const char *hash);

// Whether `text` can name a blob: a SHA-256, or git's SHA-1.
bool qed_hub_is_hash(const char *text);
// The name of the blob that `path` links to, or NULL if it links to none.
char *qed_hub_linked_hash(const char *path);
bool qed_hub_link_blob(const char *path, const char *hash, GError **error);

bool qed_hub_make_parent(const char *path, GError **error);
