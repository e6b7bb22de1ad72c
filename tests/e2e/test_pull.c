#include "host/hub/hub.h"
#include "tests/support/mock_hub.h"
#include "tests/support/support.h"
#include "tests/support/tiny_model.h"

#include <string.h>

#define COMMIT "0123456789abcdef0123456789abcdef01234567"
#define NEXT_COMMIT "fedcba9876543210fedcba9876543210fedcba98"
#define REPO "home/hub/models--acme--encoder"
#define SNAPSHOT REPO "/snapshots/" COMMIT
#define PULL "qed pull " MOCK_MODEL

enum { WEIGHT_BYTES = 600000 };

static mock_hub *hub;
static char weights[WEIGHT_BYTES + 1];

static void isolate_environment(void)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "HF_") || g_str_has_prefix(*name, "HUGGING"))
            g_unsetenv(*name);
    g_setenv("no_proxy", "*", true);
    g_setenv("HF_HOME", "home", true);
    g_setenv("HF_ENDPOINT", hub->endpoint, true);
}

static int start_hub(void **state)
{
    for (int i = 0; i < WEIGHT_BYTES; i++)
        weights[i] = (char)g_random_int_range('a', 'z');
    hub = mock_hub_start();
    hub->commit = COMMIT;
    mock_hub_put(hub, "config.json", "{}");
    mock_hub_put(hub, "sentencepiece.bpe.model", "pieces");
    mock_hub_put(hub, "model.safetensors", weights);
    isolate_environment();
    return enter_scratch(state);
}

static int stop_hub(void **state)
{
    mock_hub_stop(hub);
    return leave_scratch(state);
}
#define hub_test(test) cmocka_unit_test_setup_teardown(test, start_hub, stop_hub)

static void succeeds(const char *command)
{
    g_auto(outcome) run = run_shell("%s", command);
    if (run.status != 0)
        fail_msg("'%s' failed: %s", command, run.err);
}

static void fails_with(const char *command, const char *message)
{
    g_auto(outcome) run = run_shell("%s", command);
    assert_contains(run.err, message);
    assert_int_equal(run.status, 1);
    assert_string_equal(run.out, "");
}

static void assert_whole(void)
{
    g_autofree char *folder = qed_hub_locate(MOCK_MODEL, NULL, NULL);
    assert_contains(folder, SNAPSHOT);
    g_autofree char *content = read_text(SNAPSHOT "/model.safetensors");
    assert_true(strcmp(content, weights) == 0);
    succeeds("! ls " REPO "/blobs/*.incomplete");
}

static void assert_not_whole(void)
{
    g_autoptr(GError) error = NULL;
    assert_null(qed_hub_locate(MOCK_MODEL, COMMIT, &error));
    assert_contains(error->message, "lacks model.safetensors");
    assert_contains(error->message, "'" PULL " --revision " COMMIT "'");
    assert_null(qed_hub_locate(MOCK_MODEL, NULL, NULL));
}

static char *partial_weights(void)
{
    succeeds("mkdir -p " REPO "/blobs");
    g_autofree char *hash = mock_hub_hash(hub, "model.safetensors");
    return g_strdup_printf(REPO "/blobs/%s.incomplete", hash);
}

static void the_cache_has_the_layout_of_huggingface_hub(G_GNUC_UNUSED void **state)
{
    g_auto(outcome) run = run_shell(PULL);
    assert_true(g_str_has_suffix(run.out, "/" SNAPSHOT "\n"));
    assert_contains(run.err, "downloading model.safetensors of acme/encoder (600.0");
    assert_whole();
    g_autofree char *commit = read_text(REPO "/refs/main");
    assert_string_equal(commit, COMMIT);
    g_autofree char *link = g_file_read_link(SNAPSHOT "/config.json", NULL);
    assert_string_equal(link, "../../blobs/9e26dfeeb6e641a33dae4961196235bdb965b21b");
}

static void variables_move_the_cache(G_GNUC_UNUSED void **state)
{
    succeeds("HF_HUB_CACHE=chosen " PULL " && test -d chosen/models--acme--encoder/snapshots");
    succeeds("HF_HOME= XDG_CACHE_HOME=$PWD/xdg " PULL " && test -d xdg/huggingface/hub");
    succeeds("test ! -e home");
}

static void a_whole_commit_needs_no_connection(G_GNUC_UNUSED void **state)
{
    succeeds(PULL);
    hub->requests = 0;
    succeeds(PULL " --revision " COMMIT);
    succeeds("HF_HUB_OFFLINE=1 " PULL);
    assert_int_equal(hub->requests, 0);
}

static void offline_mode_never_connects(G_GNUC_UNUSED void **state)
{
    fails_with("HF_HUB_OFFLINE=yes " PULL, "HF_HUB_OFFLINE forbids");
    fails_with("HF_HUB_OFFLINE=1 " PULL " --revision " COMMIT, "HF_HUB_OFFLINE forbids");
    assert_null(qed_hub_locate(MOCK_MODEL, NULL, NULL));
    assert_int_equal(hub->requests, 0);
}

static void a_moved_branch_brings_only_what_changed(G_GNUC_UNUSED void **state)
{
    succeeds(PULL);
    hub->commit = NEXT_COMMIT;
    mock_hub_put(hub, "config.json", "{\"new\": 1}");
    succeeds("grep new $(" PULL ")/config.json && grep -x " NEXT_COMMIT " " REPO "/refs/main");
    assert_int_equal(hub->store_bytes, WEIGHT_BYTES);
}

static void a_failed_update_leaves_the_old_snapshot_in_use(G_GNUC_UNUSED void **state)
{
    succeeds(PULL);
    hub->commit = NEXT_COMMIT;
    mock_hub_put(hub, "model.safetensors", NULL);
    fails_with(PULL, "has neither model.safetensors nor model.safetensors.index.json");
    assert_whole();
}

static void a_revision_may_hold_slashes(G_GNUC_UNUSED void **state)
{
    succeeds(PULL " --revision refs/pr/1 && grep -x " COMMIT " " REPO "/refs/refs/pr/1");
}

static void shards_are_pulled_and_each_is_required(G_GNUC_UNUSED void **state)
{
    mock_hub_put(hub, "model.safetensors", NULL);
    mock_hub_put(hub, "model.safetensors.index.json",
                 "{\"weight_map\": {\"a\": \"1.safetensors\", \"b\": \"2.safetensors\"}}");
    mock_hub_put(hub, "1.safetensors", "one");
    mock_hub_put(hub, "2.safetensors", "two");
    succeeds("cd $(" PULL ") && test $(cat 1.safetensors 2.safetensors) = onetwo");
    hub->requests = 0;
    succeeds(PULL " --revision " COMMIT " && rm " SNAPSHOT "/2.safetensors");
    assert_int_equal(hub->requests, 0);
    fails_with("qed pull " SNAPSHOT, "lacks 2.safetensors");
}

static void each_refusal_has_its_own_message(G_GNUC_UNUSED void **state)
{
    fails_with("qed pull acme/other", "there is no such model; check its name");
    fails_with(PULL " --revision old", "no such revision");
    mock_hub_put(hub, "sentencepiece.bpe.model", NULL);
    fails_with(PULL, "sentencepiece.bpe.model: the model has no such file");

    hub->refusals = G_MAXINT;
    hub->refusal = 401;
    fails_with(PULL, "private or does not exist");
    fails_with("HF_TOKEN=stale " PULL, "the token is not valid");
    hub->refusal = 404;
    fails_with(PULL, "HTTP 404");
    hub->refusal = 403;
    fails_with(PULL, "access is forbidden");
    hub->refusal_code = "GatedRepo";
    fails_with(PULL, "accept its terms");
}

static void a_hub_that_is_down_is_named(G_GNUC_UNUSED void **state)
{
    mock_hub *gone = mock_hub_start();
    g_autofree char *message = g_strconcat("cannot reach ", gone->endpoint, NULL);
    g_setenv("HF_ENDPOINT", gone->endpoint, true);
    mock_hub_stop(gone);
    fails_with(PULL, message);
}

static void passing_faults_are_retried(G_GNUC_UNUSED void **state)
{
    hub->refusal = 503;
    hub->refusals = 2;
    hub->most_bytes = WEIGHT_BYTES / 6; // more drops than there are retries without progress
    succeeds(PULL);
    assert_whole();
    assert_int_equal(hub->store_bytes, WEIGHT_BYTES);
}

static void a_download_that_stops_halfway_resumes_later(G_GNUC_UNUSED void **state)
{
    hub->wall = WEIGHT_BYTES / 2;
    fails_with(PULL, "stopped after 300000 of 600000 bytes");
    assert_not_whole();
    hub->wall = 0;
    succeeds(PULL);
    assert_whole();
    assert_int_equal(hub->store_bytes, WEIGHT_BYTES);
}

static void a_server_without_ranges_starts_over(G_GNUC_UNUSED void **state)
{
    g_autofree char *partial = partial_weights();
    write_bytes(partial, weights, 1000);
    hub->ignores_ranges = true;
    succeeds(PULL);
    assert_whole();
}

static void a_wrong_partial_file_is_replaced(G_GNUC_UNUSED void **state)
{
    g_autofree char *partial = partial_weights();
    write_text(partial, "not the start of the weights");
    succeeds(PULL);
    assert_whole();
}

static void a_full_disk_is_named(G_GNUC_UNUSED void **state)
{
    g_autofree char *partial = partial_weights();
    g_auto(outcome) link = run_shell("ln -s /dev/full %s", partial);
    fails_with(PULL, "No space left on device; model.safetensors takes 600.0");
    assert_not_whole();
}

static void a_wrong_checksum_is_refused(G_GNUC_UNUSED void **state)
{
    hub->corrupts = true;
    fails_with(PULL, "model.safetensors of acme/encoder arrived damaged");
    assert_not_whole();
    hub->false_hash = NEXT_COMMIT;
    fails_with("rm -r home; " PULL, "config.json of acme/encoder arrived damaged");
}

static void a_damaged_blob_is_repaired(G_GNUC_UNUSED void **state)
{
    succeeds(PULL " && truncate -s 10 " SNAPSHOT "/model.safetensors");
    succeeds(PULL " --revision " COMMIT " 2>&1 | grep 'the cached model.safetensors was damaged'");
    assert_whole();
}

static void two_pulls_at_once_download_once(G_GNUC_UNUSED void **state)
{
    hub->store_delay_ms = 300;
    succeeds(PULL " & " PULL " && wait $!");
    assert_whole();
    assert_int_equal(hub->store_bytes, WEIGHT_BYTES);
}

static void the_token_goes_to_the_hub_alone(G_GNUC_UNUSED void **state)
{
    succeeds("mkdir home && echo from-file > home/token && " PULL);
    assert_string_equal(hub->hub_authorization, "Bearer from-file");
    succeeds("rm -r home/hub && HF_TOKEN=from-variable " PULL);
    assert_string_equal(hub->hub_authorization, "Bearer from-variable");
    assert_int_equal(hub->store_bytes, 2 * WEIGHT_BYTES);
    assert_null(hub->store_authorization);
}

static void names_from_the_server_never_become_paths(G_GNUC_UNUSED void **state)
{
    hub->false_hash = "../../../../escaped";
    fails_with(PULL, "no valid commit, checksum and size");
    hub->false_hash = NULL;
    hub->commit = "../../../../escaped";
    fails_with(PULL, "no valid commit, checksum and size");
    hub->commit = COMMIT;
    mock_hub_put(hub, "model.safetensors", NULL);
    mock_hub_put(hub, "model.safetensors.index.json", "{\"weight_map\": {\"a\": \"../escaped\"}}");
    fails_with(PULL, "not a plain file name");
    succeeds("! find . | grep escaped");
}

static void a_local_folder_is_checked(G_GNUC_UNUSED void **state)
{
    fails_with("qed pull ./encoder", "neither a folder nor a hub name");
    fails_with(PULL " --revision ../up", "not a commit, a branch or a tag");
    succeeds("mkdir encoder && touch encoder/config.json");
    fails_with("qed pull encoder", "lacks sentencepiece.bpe.model, model.safetensors");
    succeeds("touch encoder/sentencepiece.bpe.model encoder/model.safetensors");
    succeeds("test $(qed pull encoder) = encoder");
    assert_int_equal(hub->requests, 0);
}

static void a_model_brings_the_encoder_that_it_pins(G_GNUC_UNUSED void **state)
{
    write_tiny_encoder("encoder");
    g_autoptr(qed_model) model = make_tiny_model("encoder", 1);
    qed_encoder_pin *pin = &((qed_member *)model->members->pdata[0])->encoder;
    g_free(pin->name);
    pin->name = g_strdup(MOCK_MODEL);
    pin->revision = g_strdup(COMMIT);
    assert_true(qed_model_save(model, "model", NULL));

    fails_with("qed score -m model - </dev/null", "'" PULL " --revision " COMMIT "'");
    succeeds("qed models model | grep \"missing; try 'qed pull model'\"");
    assert_int_equal(hub->requests, 0);
    succeeds("qed pull model | grep " SNAPSHOT);
    succeeds("qed models model >out && ! grep missing out");
    succeeds("qed pull model --revision main; test $? = 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        hub_test(the_cache_has_the_layout_of_huggingface_hub),
        hub_test(variables_move_the_cache),
        hub_test(a_whole_commit_needs_no_connection),
        hub_test(offline_mode_never_connects),
        hub_test(a_moved_branch_brings_only_what_changed),
        hub_test(a_failed_update_leaves_the_old_snapshot_in_use),
        hub_test(a_revision_may_hold_slashes),
        hub_test(shards_are_pulled_and_each_is_required),
        hub_test(each_refusal_has_its_own_message),
        hub_test(a_hub_that_is_down_is_named),
        hub_test(passing_faults_are_retried),
        hub_test(a_download_that_stops_halfway_resumes_later),
        hub_test(a_server_without_ranges_starts_over),
        hub_test(a_wrong_partial_file_is_replaced),
        hub_test(a_full_disk_is_named),
        hub_test(a_wrong_checksum_is_refused),
        hub_test(a_damaged_blob_is_repaired),
        hub_test(two_pulls_at_once_download_once),
        hub_test(the_token_goes_to_the_hub_alone),
        hub_test(names_from_the_server_never_become_paths),
        hub_test(a_local_folder_is_checked),
        hub_test(a_model_brings_the_encoder_that_it_pins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
