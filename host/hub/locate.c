// Finds an encoder on this machine.
#include "host/hub/cache.h"
#include "host/hub/encoder_files.h"
#include "host/hub/hub.h"

static char *locate_snapshot(const qed_hub_repo *repo, GError **error)
{
    g_autofree char *commit = qed_hub_cached_commit(repo);
    g_autofree char *folder = commit ? qed_hub_snapshot_path(repo, commit) : NULL;
    if (!folder || !g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        qed_fail(error, QED_ERROR_MODEL, "the encoder %s has not been downloaded to %s", repo->name,
                 repo->folder);
        return NULL;
    }
    g_autofree char *label = g_strdup_printf("the encoder %s in %s", repo->name, folder);
    return qed_hub_check_files(folder, label, error) ? g_steal_pointer(&folder) : NULL;
}

char *qed_hub_locate(const char *name, const char *revision, GError **error)
{
    if (g_file_test(name, G_FILE_TEST_IS_DIR)) {
        g_autofree char *label = g_strconcat("the encoder folder ", name, NULL);
        return qed_hub_check_files(name, label, error) ? g_strdup(name) : NULL;
    }
    g_autoptr(qed_hub_repo) repo = qed_hub_repo_new(name, revision, error);
    if (!repo)
        return NULL;
    g_autoptr(GError) cause = NULL;
    char *folder = locate_snapshot(repo, &cause);
    if (!folder)
        qed_fail(error, QED_ERROR_MODEL, "%s; get it with 'qed pull %s%s%s'", cause->message, name,
                 revision ? " --revision " : "", revision ? revision : "");
    return folder;
}
