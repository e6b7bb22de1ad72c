// The daemon with real workers.
#include "tests/support/services.h"
#include "tests/support/toy_sets.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define REMOTE "qed score --server d "
#define STAGES "models/0/members/0/routes/0/stages"
#define TWO_DEVICES "POCL_DEVICES='pthread pthread' qed score --device 0 --device 1 "

// With one thread, this holds one layer of the tiny model in f32 and no more.
#define SMALL_WORKER "env POCL_MAX_PTHREAD_COUNT=1 qed worker --connect d.workers --memory 10"

static void assert_same(const char *local_options, const char *remote_options)
{
    g_autofree char *command =
        g_strdup_printf("set -e; qed score %s >local; test -s local;" REMOTE "%s | cmp - local",
                        local_options, remote_options);
    assert_prints(command, "");
}

static void with_no_options_it_serves_its_user_alone(G_GNUC_UNUSED void **state)
{
    const GPid daemon = start_service("log", "qed serve -m m");
    await(file_has("log", ": ready\n"));
    assert_prints("qed score -m m in.tsv >local; qed score --server local in.tsv | cmp - local",
                  "");
    assert_prints("stat -c %a qed-daemon qed-daemon/* | sort -u", "600\n700\n");
    assert_prints("qed status | grep -o 'ready .*'", "ready    worker 1 (whole)\n");
    assert_exits("qed serve -m m", 1, "another process does");
    start_service("worker.log", "qed worker --connect local");
    await(file_has("log", "worker 2 joined"));
    assert_int_equal(stop_service(daemon, SIGTERM), 0);
    assert_prints("ls qed-daemon", "");
    assert_exits("qed status --wait 0.1", 1, "'qed serve' starts one");
}

static void every_format_and_option_gives_the_local_results(G_GNUC_UNUSED void **state)
{
    write_varied_pairs("in", 200);
    start_daemon("-m m --workers 2");
    assert_same("-m m in", "in");
    assert_same("-m m in --format text --pretokenized", "in --format text --pretokenized");
    assert_same("-m m in --format tsv --langs fr-en", "in --format tsv --langs fr-en");
    assert_prints("sed -i '2s/window/\\xff/' in.tsv", "");
    assert_same("-m m in.tsv --on-error flag", "in.tsv --on-error flag -m tiny --precision f32");
    assert_prints("qed score -m m in --format wmt -o a; " REMOTE "in --format wmt -o b;"
                  "for file in tags source_tags hter; do cmp a.$file b.$file; done;" REMOTE
                  "- </dev/null",
                  "");
    assert_exits(REMOTE "in --precision int8", 1, "runs tiny in f32");
    assert_exits(REMOTE "in -m other", 1, "no model 'other'; it has m");
    assert_exits(REMOTE "in --device 0", 2, "the daemon chooses");
    assert_false(file_has("daemon.log", "Fahrkarten"));
}

static void a_chips_image_is_in_int8_whatever_is_asked(G_GNUC_UNUSED void **state)
{
    start_daemon("-m qed-micro");
    await(status_is("models/0/precision", "int8"));
    assert_same("-m qed-micro in.tsv", "in.tsv --precision bf16");
    assert_prints("qed score -m qed-micro in.tsv --precision f32 --shard 1/2 -o one;" REMOTE
                  "in.tsv --precision f32 --shard 2/2 -o two; grep -ho int8 one.done two.done",
                  "int8\nint8\n");
}

static void a_cut_changes_no_result(G_GNUC_UNUSED void **state)
{
    static const char *const options[] = {"--precision bf16", "--precision int8", "--gemm clblast"};
    write_varied_pairs("in", 60);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autofree char *serve =
            g_strconcat("-m m --workers 2 --partition layers ", options[i], NULL);
        g_autofree char *local = g_strconcat("-m m in ", options[i], NULL);
        const GPid daemon = start_daemon(serve);
        assert_near(status_number(STAGES), 2, 0);
        assert_same(local, "in");
        assert_int_equal(stop_service(daemon, SIGTERM), 0);
    }
}

// As in the shipped models, whose early layers do not count in the mix.
static void write_late_mix(const char *folder)
{
    g_autoptr(qed_model) model = make_tiny_model("encoder", 2);
    g_array_index(qed_first_member(model)->layer_mix, float, 0) = 0;
    g_array_index(qed_first_member(model)->layer_mix, float, 1) = 0;
    assert_true(qed_model_save(model, folder, NULL));
}

static void devices_that_are_too_small_form_a_chain(G_GNUC_UNUSED void **state)
{
    write_varied_pairs("in", 60);
    write_late_mix("n");
    start_daemon("-m n --workers 0 --wait 0");
    assert_exits(REMOTE "in", 1, "no worker is connected");
    start_service("1.log", SMALL_WORKER);
    start_service("2.log", SMALL_WORKER);
    await(status_number("workers") == 2);
    assert_exits(REMOTE "in", 1, "needs 11 MiB in f32");
    start_service("3.log", SMALL_WORKER);
    await(ready_routes() == 1);
    assert_prints("qed status --server d | grep -c '0-0) -> worker . (layers 1-1) -> '", "1\n");
    assert_same("-m n in", "in");

    // The chain serves beside a worker that holds the whole, and again without it.
    const GPid large = start_service("4.log", "qed worker --connect d.workers");
    await(ready_routes() == 2);
    assert_same("-m n in", "in");
    assert_int_equal(stop_service(large, SIGTERM), 0);
    assert_same("-m n in", "in");
    assert_near(status_number("counts/workers_lost"), 0, 0);
}

static void several_models_are_served_alone_or_as_an_ensemble(G_GNUC_UNUSED void **state)
{
    write_varied_pairs("in", 60);
    g_autoptr(qed_model) model = make_tiny_model("encoder", 2);
    qed_first_member(model)->supplies[QED_HTER] = false;
    assert_true(qed_model_save(model, "tagger", NULL));
    write_tiny_model("n", "encoder", 3);
    start_daemon("-m m -m n -m tagger --workers 2 --partition layers");
    assert_same("-m m in", "in");
    assert_same("-m n in", "in -m n");
    assert_same("-m tagger -m n -m m in", "in -m tagger -m n -m m");
    assert_exits(REMOTE "in -m tagger", 1, "no member for the output 'hter'");
}

static void ceqe_runs_whole_beside_a_member_that_is_cut(G_GNUC_UNUSED void **state)
{
    write_varied_pairs("in", 60);
    write_toy_set("toy", 24, 8, 1);
    write_toy_set("dev", 8, 8, 2);
    assert_prints("qed train --arch ceqe --train toy --dev dev --epochs 1 -o c", "");
    start_daemon("-m c -m m --workers 2 --partition layers");
    assert_prints("qed status --server d | grep -c whole", "2\n");
    assert_same("-m c in", "in");
    assert_same("-m m -m c in", "in -m m -m c");
}

static void the_tiny_model_keeps_its_flags_and_refuses_annotations(G_GNUC_UNUSED void **state)
{
    static const char *const files[] = {"-a", "--src-pos", "--mt-pos", "--features"};
    write_text("in.tsv", "The cat is asleep on the sofa.\tDie Katze schläft auf dem Sofa.\n"
                         "The cat is asleep on the sofa.\tLe chat dort sur le canapé du salon.\n"
                         "Please close the door.\tPlease close the door.\nGood morning.\t\n");
    start_daemon("-m qed-tiny");
    assert_same("-m qed-tiny in.tsv", "in.tsv");
    assert_prints(TWO_DEVICES "-m qed-tiny in.tsv | cmp - local &&"
                              "grep -oE 'untrained_pair|copied|empty_mt' local | sort -u",
                  "copied\nempty_mt\nuntrained_pair\n");
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *command = g_strconcat(REMOTE "in.tsv ", files[i], " in.tsv", NULL);
        assert_exits(command, 2, "need a local run on one --device");
    }
    assert_exits(TWO_DEVICES "-m qed-tiny in.tsv -a in.tsv", 2, "need a local run on one --device");
}

static void one_process_uses_several_devices(G_GNUC_UNUSED void **state)
{
    write_varied_pairs("in", 200);
    write_tiny_model("n", "encoder", 2);
    assert_prints("set -e; qed score -m m -m n in >one; for how in auto layers; do " TWO_DEVICES
                  "-m m -m n in --partition $how | cmp - one; done",
                  "");
    assert_exits("qed score -m m in --partition layers", 2, "more than one --device");
    assert_exits("qed score -m m in --device 0 --device 9", 1, "'qed devices'");
}

static void a_worker_fetches_what_it_lacks_and_keeps_it(G_GNUC_UNUSED void **state)
{
    // The worker's cache is its own, but for the compiled kernels.
    assert_prints("qed score -m m in.tsv >local; mkdir home;"
                  "ln -s \"$QED_HOME/programs\" \"$QED_HOME/checks\" home",
                  "");
    start_daemon("-m m --workers 0");
    assert_prints("rm -r m encoder", "");
    for (int round = 0; round < 3; round++) {
        const GPid worker =
            start_service("log", "env QED_HOME=home qed worker --connect d.workers");
        assert_prints(REMOTE "in.tsv | cmp - local", "");
        assert_int_equal(stop_service(worker, SIGTERM), 0);
        assert_prints("grep fetching log | wc -l", (const char *[]){"4\n", "0\n", "1\n"}[round]);
        if (round == 1)
            assert_prints("printf damage | dd bs=1 conv=notrunc seek=9000 status=none "
                          "of=$(ls home/fetched/*/model.safetensors)",
                          "");
    }
}

static void weights_that_arrive_damaged_are_refused(G_GNUC_UNUSED void **state)
{
    start_daemon("-m m --workers 0");
    assert_prints("printf damage | dd bs=1 conv=notrunc seek=9000 status=none of=$(ls m/weights*)",
                  "");
    start_service("log", "qed worker --connect d.workers");
    await(file_has("daemon.log", "came from the daemon with the wrong checksum"));
    assert_int_equal(ready_routes(), 0);
}

static void write_unsound_model(const char *folder)
{
    g_autoptr(qed_model) model = make_tiny_model("encoder", 1);
    qed_tensors_put(qed_first_member(model)->tensors, "head.hter.bias", (qed_shape){1, 1},
                    &(float){NAN}, QED_STORE_F32);
    assert_true(qed_model_save(model, folder, NULL));
}

static void a_reload_drops_no_request(G_GNUC_UNUSED void **state)
{
    write_varied_pairs("in", 1000);
    assert_prints("qed score -m m in >old", "");
    const GPid daemon = start_daemon("-m m");
    const GPid client = start_service("client.log", "sh -c 'until test -e done; do " REMOTE
                                                    "in >>out || exit; done'");
    write_tiny_model("m", "encoder", 2);
    await(status_number("counts/segments") > 0);
    kill(daemon, SIGHUP);
    await(file_has("daemon.log", "reloaded m") && status_number("models") == 1);
    write_text("done", "");
    assert_int_equal(await_exit(client), 0);
    assert_same("-m m in", "in");
    assert_prints("cat old local | sort >either; sort -u out | comm -23 - either;"
                  "awk -F '\"' '$4 != (NR - 1) % 1000 + 1; END { print NR % 1000 }' out",
                  "0\n");

    write_unsound_model("m");
    kill(daemon, SIGHUP);
    await(file_has("daemon.log", "unsound; keeping the old version"));
    write_text("m/manifest.json", "{");
    kill(daemon, SIGHUP);
    await(file_has("daemon.log", "damaged JSON"));
    assert_prints(REMOTE "in | cmp - local", "");
}

static void a_daemon_that_cannot_work_says_why_and_ends(G_GNUC_UNUSED void **state)
{
    write_unsound_model("unsound");
    assert_exits("qed serve -m unsound", 1, "unsound cannot run: the model gave a result");
    assert_exits("qed serve -m absent", 1, "'absent' is neither");
    assert_exits("qed serve -m m --device 9", 1, "'qed devices'");
    assert_exits("qed serve -m m --listen in.tsv", 1, "not a socket");
    assert_exits("qed serve -m m --listen udp://x", 2, "neither tcp:// nor ipc://");
    assert_exits("qed serve -m m --worker-timeout 0", 2, "--worker-timeout takes");
    assert_exits("qed worker", 2, "--connect");
}

static void its_own_worker_is_started_again(G_GNUC_UNUSED void **state)
{
    start_daemon("-m m --worker-timeout 0.5");
    static const int signals[] = {SIGKILL, SIGSTOP};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        GPid worker = 0;
        await((worker = (GPid)status_number("workers/0/pid")) > 0);
        kill(worker, signals[i]);
        assert_same("-m m in.tsv", "in.tsv");
        await(kill(worker, 0) != 0);
    }
}

static void a_worker_whose_device_hangs_ends(G_GNUC_UNUSED void **state)
{
    start_daemon("-m m --workers 0 --batch-timeout 2");
    write_text("hang", "");
    const GPid worker =
        start_service("log", "env LD_PRELOAD='" QED_BUILD_DIR
                             "/tests/libhanging_device.so' qed worker --connect d.workers");
    assert_int_equal(await_exit(worker), 1);
    assert_true(file_has("log", "has hung on a batch for 2 s"));
    await(file_has("daemon.log", "worker 1 is lost"));
}

static void clients_and_workers_outlast_a_restart(G_GNUC_UNUSED void **state)
{
    write_varied_pairs("in", 200);
    assert_prints("qed score -m m in >local", "");
    const GPid first = start_daemon("-m m --workers 0 --worker-timeout 2");
    const GPid worker = start_service("worker.log", "qed worker --connect d.workers");
    await(ready_routes() == 1);
    kill(worker, SIGSTOP);
    const GPid client = start_service("client.log", REMOTE "in -o out.jsonl");
    await(status_number("queue/segments") == 200);
    stop_service(first, SIGKILL);
    kill(worker, SIGCONT);
    start_daemon("-m m --workers 0");
    assert_int_equal(await_exit(client), 0);
    assert_prints("cmp out.jsonl local", "");
}

static void await_notification(int listener, const char *text)
{
    char message[256] = "";
    await(recv(listener, message, sizeof message - 1, MSG_DONTWAIT) > 0 &&
          g_str_has_prefix(message, text));
}

static int listen_as_systemd(const char *path)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    g_strlcpy(name.sun_path, path, sizeof name.sun_path);
    const int listener = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&name, sizeof name), 0);
    return listener;
}

static void systemd_is_told_how_things_stand(G_GNUC_UNUSED void **state)
{
    static const char *const commands[] = {"serve --listen d -m m", "worker --connect d.workers"};
    int listeners[2];
    GPid services[2];
    for (int i = 0; i < 2; i++) {
        listeners[i] = listen_as_systemd(i ? "1" : "0");
        services[i] = start_service("log", "env NOTIFY_SOCKET=$PWD/%d WATCHDOG_USEC=400000 qed %s",
                                    i, commands[i]);
        await_notification(listeners[i], "READY=1");
        assert_true(status_is("state", "ready"));
        await_notification(listeners[i], "WATCHDOG=1");
    }
    kill(services[0], SIGHUP);
    await_notification(listeners[0], "RELOADING=1");
    await_notification(listeners[0], "READY=1");
    for (int i = 1; i >= 0; i--) {
        kill(services[i], SIGTERM);
        await_notification(listeners[i], "STOPPING=1");
        close(listeners[i]);
        assert_int_equal(await_exit(services[i]), 0);
    }
}

static void systemd_accepts_the_units(G_GNUC_UNUSED void **state)
{
    g_autofree char *analyze = g_find_program_in_path("systemd-analyze");
    if (!analyze)
        skip();
    assert_prints("set -e; for unit in qed.service qed-worker.service; do"
                  " sed 's|/usr/bin/qed|" QED_PROGRAM "|' '" QED_SOURCE_DIR
                  "/host/deploy/'$unit >$unit;"
                  " systemd-analyze verify ./$unit 2>&1 | sed -n /qed/p;"
                  " systemd-analyze security --offline=true --threshold=20 ./$unit >report; done",
                  "");
}

static void a_python_client_gets_the_same_numbers(G_GNUC_UNUSED void **state)
{
    start_daemon("-m m");
    g_autoptr(json_t) ours = rows_of("qed score -m m in.tsv");
    g_autoptr(json_t) theirs =
        rows_of("protoc -I '" QED_SOURCE_DIR "/proto' --python_out=. scoring.proto && PYTHONPATH=. "
                "/usr/bin/python3 -B '" QED_SOURCE_DIR "/tests/daemon/client.py' ipc://d <in.tsv");
    assert_near(largest_difference(ours, theirs), 0, 1e-6);
    assert_string_equal(json_string_value(json_at(theirs, "1/mt_words/4/word")), "Tür");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        service_test(with_no_options_it_serves_its_user_alone),
        service_test(every_format_and_option_gives_the_local_results),
        service_test(a_chips_image_is_in_int8_whatever_is_asked),
        service_test(a_cut_changes_no_result),
        service_test(devices_that_are_too_small_form_a_chain),
        service_test(several_models_are_served_alone_or_as_an_ensemble),
        service_test(ceqe_runs_whole_beside_a_member_that_is_cut),
        service_test(the_tiny_model_keeps_its_flags_and_refuses_annotations),
        service_test(one_process_uses_several_devices),
        service_test(a_worker_fetches_what_it_lacks_and_keeps_it),
        service_test(weights_that_arrive_damaged_are_refused),
        service_test(a_reload_drops_no_request),
        service_test(a_daemon_that_cannot_work_says_why_and_ends),
        service_test(its_own_worker_is_started_again),
        service_test(a_worker_whose_device_hangs_ends),
        service_test(clients_and_workers_outlast_a_restart),
        service_test(systemd_is_told_how_things_stand),
        service_test(systemd_accepts_the_units),
        service_test(a_python_client_gets_the_same_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
