// The job scripts and `srun qed train`, on the Slurm that with_cluster.sh starts.
#include "tests/support/services.h"
#include "tests/support/toy_sets.h"
#include "tests/support/training.h"

#define SCRIPTS QED_SOURCE_DIR "/host/deploy/"
#define SHARDS " '" SCRIPTS "slurm-shards.sh' 3 "

static bool prints(const char *command, const char *out)
{
    g_auto(outcome) run = run_shell("%s", command);
    return run.status == 0 && g_str_equal(run.out, out);
}

static void await_empty_queue(void)
{
    await(prints("sleep 0.3; squeue --noheader", ""));
}

// On its first attempt, task 2 is killed partway through its rows and then hangs.
static void write_stalling_qed(void)
{
    write_text(
        "stalling",
        "#!/bin/sh\n"
        "[ $SLURM_ARRAY_TASK_ID.$SLURM_RESTART_COUNT = 2. ] || exec qed \"$@\"\n" KILLED_AT_SYNC
        "21 qed \"$@\" --checkpoint-every 0\n"
        "echo ${SLURM_ARRAY_JOB_ID}_2 >stalled; exec sleep 600\n");
    assert_prints("chmod +x stalling", "");
}

static void a_task_out_of_time_is_requeued_and_the_last_merges(G_GNUC_UNUSED void **state)
{
    write_varied_pairs("in", 200);
    write_stalling_qed();
    assert_prints("qed score -m m in -o whole.jsonl &&"
                  "QED=./stalling sbatch -Q --array=1-3 -o %a.log" SHARDS "out.jsonl -m m in >job",
                  "");
    await(file_has("stalled", "_2\n") && prints("sleep 0.3; squeue --noheader | wc -l", "1\n"));
    assert_exits("test ! -e out.jsonl && qed merge out.jsonl.parts/*", 1, "is unfinished");
    assert_prints("scancel --batch --signal=USR1 $(cat stalled)", "");
    await(g_file_test("out.jsonl", G_FILE_TEST_EXISTS));
    await_empty_queue();
    assert_true(file_has("2.log", "going on after"));
    assert_prints("cmp whole.jsonl out.jsonl", "");
}

static void a_second_submission_scores_only_what_is_missing(G_GNUC_UNUSED void **state)
{
#define WMT SHARDS "out -m m in --format wmt >job"
    write_varied_pairs("in", 60);
    assert_prints("sbatch -Q --array=1,3 -o %a.log" WMT, "");
    await_empty_queue();
    assert_exits("test ! -e out.hter && qed merge out.parts/* -o out", 1, "are missing: 2");
    assert_prints("sbatch -Q --array=1-3 -o %a.log" WMT, "");
    await_empty_queue();
    assert_prints("grep -l 'finished already' ?.log; qed score -m m in --format wmt -o whole;"
                  "for end in hter tags source_tags; do cmp whole.$end out.$end; done",
                  "1.log\n3.log\n");
}

static void a_task_that_fails_fails_its_job(G_GNUC_UNUSED void **state)
{
    assert_exits("sbatch --wait --array=1 -o 1.log" SHARDS "out.jsonl -m m absent.tsv", 1, "");
    assert_true(file_has("1.log", "cannot read absent.tsv"));
}

static void workers_serve_a_daemon_until_their_time_is_up(G_GNUC_UNUSED void **state)
{
    write_varied_pairs("in", 60);
    assert_prints("qed keygen daemon && qed keygen node && qed keygen client", "");
    start_daemon("-m m --workers 0 --listen-workers tcp://127.0.0.1:0 --key daemon.key "
                 "--allow-workers node.pub --allow-clients client.pub");
    assert_prints(
        "sbatch --parsable -o workers.log '" SCRIPTS "slurm-workers.sh' --key node.key "
        "--server-key daemon.pub --connect $(grep -o 'tcp://[0-9.:]*[0-9]' daemon.log) >job",
        "");
    await(ready_routes() == 1);
    assert_prints("qed score -m m in >local && qed score --server d in | cmp - local", "");
    assert_prints("scancel --signal=TERM $(cat job)", "");
    await_empty_queue();
    assert_prints("scontrol show job $(cat job) | grep -o 'JobState=[A-Z]*'",
                  "JobState=COMPLETED\n");
    await(status_number("workers") == 0);
    assert_near(status_number("counts/workers_lost"), 0, 0);
}

static void srun_trains_with_several_ranks(G_GNUC_UNUSED void **state)
{
#define TRAIN " qed train --encoder encoder --train train --dev test --precision f32 --epochs 1 "
    write_toy_set("train", 48, 8, 1);
    write_toy_set("test", 12, 8, 2);
    assert_exits("srun --mpi=pmix -n 2" TRAIN "-o two", 0, "rank 1 of 2 runs on");
    g_autoptr(json_t) one = rows_of(TRAIN "-o one && " SCORE "-m one");
    g_autoptr(json_t) two = rows_of(SCORE "-m two");
    assert_near(largest_difference(one, two), 0, 1e-4);
    // Without a way to join, no rank may train on its own.
    assert_prints("! srun --mpi=none -n 2" TRAIN "-o apart && test ! -e apart", "");
}

int main(void)
{
    const char *configuration = g_getenv("SLURM_CONF");
    if (!configuration || !file_has(configuration, "ClusterName=qed-test\n")) {
        print_error("this runs only under with_cluster.sh: use ./run test slurm\n");
        return 2;
    }
    const struct CMUnitTest tests[] = {
        service_test(a_task_out_of_time_is_requeued_and_the_last_merges),
        service_test(a_second_submission_scores_only_what_is_missing),
        service_test(a_task_that_fails_fails_its_job),
        service_test(workers_serve_a_daemon_until_their_time_is_up),
        service_test(srun_trains_with_several_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
