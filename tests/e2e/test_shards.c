// `qed score --shard` and `--resume`, and `qed merge`.
#include "host/client/remote_scorer.h"
#include "host/jobs/job.h"
#include "tests/support/services.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

#define SCORE "qed score -m m "
#define CAREFULLY " --resume --checkpoint-every 0 "

enum { KILLED = 128 + SIGKILL };

static void score_shards(int count, const char *arguments, const char *extension)
{
    g_autofree char *command =
        g_strdup_printf("set -e; rm -rf parts; mkdir parts; for i in $(seq %d); do "
                        "qed score %s --shard $i/%d -o parts/$i%s; done",
                        count, arguments, count, extension);
    assert_prints(command, "");
}

static void merged_shards_are_one_run_in_every_format(G_GNUC_UNUSED void **state)
{
    static const char *const extensions[] = {".jsonl", ".tsv", ".txt"};
    write_varied_pairs("in", 19);
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
        g_autofree char *compare =
            g_strdup_printf(SCORE "in -o whole%s && qed merge $(ls -r parts/*) | cmp - whole%s",
                            extensions[i], extensions[i]);
        score_shards(2, "-m m in", extensions[i]);
        assert_prints(compare, "");
    }
    score_shards(2, "-m m in --format wmt", "");
    assert_prints(SCORE "in --format wmt -o whole && qed merge parts/* -o all && "
                        "for end in hter tags source_tags; do cmp whole.$end all.$end; done",
                  "");
}

static void rows_keep_their_ids_and_shards_their_share_of_the_text(G_GNUC_UNUSED void **state)
{
    write_text("in.csv", "src,mt\n\"the bank is closed,\nand so is the door\",die Bank ist zu, ja\n"
                         "one sentence that is a good deal longer than the others,"
                         "ein Satz der ein gutes Stück länger ist als alle die anderen\n"
                         "a,b\nc,d\ne,f\n");
    score_shards(4, "-m m in.csv --on-error flag", ".tsv");
    assert_prints("for i in 1 2 3 4; do echo $(cut -f1 parts/$i.tsv); done",
                  "id 1 2\nid\nid 3\nid 4 5\n");
    assert_prints(SCORE "in.csv --on-error flag --format tsv >whole; grep -c bad_input whole;"
                        "qed merge parts/* | cmp - whole",
                  "1\n");
    assert_exits(SCORE "in.csv --shard 4/4 -o last.tsv", 1, "in.csv:2");
    assert_prints(SCORE "in.csv --on-error flag --shard 0/4 -o 0.tsv; cmp 0.tsv parts/4.tsv", "");
}

static void annotation_files_follow_their_rows(G_GNUC_UNUSED void **state)
{
#define ANNOTATED "-m qed-tiny -s src -t mt --pretokenized -a links"
    write_text("src", "the bank\nthe door\n");
    write_text("mt", "die Bank\ndie Tür\n");
    write_text("links", "0-0 1-1\n0-1 1-0\n");
    score_shards(2, ANNOTATED, ".jsonl");
    assert_prints("qed score " ANNOTATED " >whole && qed merge parts/* | cmp - whole", "");
    write_text("links", "0-0 1-1\n0-0 1-1\n");
    assert_exits("qed score " ANNOTATED " --shard 2/2 -o parts/2.jsonl && qed merge parts/*", 1,
                 "another --alignments file");
}

static void merge_refuses_all_but_the_whole_of_one_job(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"qed merge parts/2.jsonl", "of 3 shards, these are missing: 1,3"},
        {"qed merge parts/1.jsonl", "these are missing: 2-3"},
        {"qed merge parts/* parts/1.jsonl", "parts/1.jsonl is given twice"},
        {"cp -r parts copy; qed merge parts/* copy/3.jsonl", "are both shard 3/3"},
        {"qed merge parts/* in.tsv", "in.tsv is not a finished shard"},
        {"echo >>copy/2.jsonl; qed merge copy/*", "copy/2.jsonl has changed"},
        {"echo {} >copy/2.jsonl.done; qed merge copy/*", "2.jsonl.done is damaged"},
        {"sed -i 's/version\": 1/version\": 2/' copy/1.*.done; qed merge copy/*",
         "format version 2"},
#define WITH(options) options " -o x.jsonl; qed merge parts/[12].jsonl x.jsonl"
        {WITH(SCORE "in.tsv --shard 3/4"), "another number of shards (4, not 3)"},
        {WITH(SCORE "in.tsv --shard 3/3 --pretokenized"), "another --pretokenized (on, not off)"},
        {WITH("qed score -m n in.tsv --shard 3/3"), "another model (tiny "},
        {WITH("sed s/window/door/ in.tsv >new.tsv;" SCORE "new.tsv --shard 3/3"), "another input"},
    };
    write_tiny_model("n", "encoder", 2);
    score_shards(3, "-m m in.tsv", ".jsonl");
    write_text("all.jsonl", "old");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *command = g_strconcat(cases[i][0], " -o all.jsonl", NULL);
        assert_exits(command, 1, cases[i][1]);
    }
    assert_prints("cat all.jsonl", "old");
    assert_exits("qed merge parts/* -o all.tsv", 2, "the shards are jsonl");
    assert_exits("qed merge parts/* -o parts/2.jsonl", 2, "is also an input");
}

static void wrong_calls_are_explained_and_leave_nothing(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {SCORE "in.tsv --shard 3/2 -o out", "I from 1 to N"},
        {SCORE "in.tsv --shard 1 -o out", "I from 1 to N"},
        {SCORE "in.tsv --shard 1/2", "give -o OUT"},
        {SCORE "in.tsv --resume -o /dev/null", "give -o OUT"},
        {SCORE "--resume -o out <in.tsv", "need a file, not standard input"},
        {SCORE "--resume -o out", "need a file"},
        {SCORE "-s in.tsv --resume -o out", "both -s SRC and -t MT"},
        {SCORE "in.tsv --resume -o in.tsv", "is also an input"},
        {SCORE "in.tsv --resume -o out --checkpoint-every -1", "--checkpoint-every"},
        {"HF_HUB_CACHE=none qed score in.tsv --shard 1/2 -o out", "never falls back to qed-tiny"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_exits(cases[i][0], 2, cases[i][1]);
    assert_exits("qed score -m absent in.tsv --resume -o out", 1, "'absent' is neither");
    assert_prints("ls", "encoder\nin.tsv\nm\n");
}

static void a_killed_job_goes_on_to_the_same_bytes(G_GNUC_UNUSED void **state)
{
#define JOB SCORE "in -o out.jsonl"
    write_varied_pairs("in", 19);
    write_tiny_model("n", "encoder", 2);
    assert_prints(SCORE "in -o whole.jsonl; echo old >out.jsonl", "");
    assert_exits(KILLED_AT_SYNC "5 " JOB CAREFULLY, KILLED, "");
    assert_exits("trap '' XFSZ; ulimit -f 16;" JOB CAREFULLY, 1, "cannot write");
    assert_prints("cat out.jsonl", "old\n");

    assert_exits(JOB " --resume --langs en-de", 1, "another --langs (none, not en-de)");
    assert_exits(JOB " --resume --precision int8", 1, "another --precision (f32, not int8)");
    assert_exits(JOB " --resume --format tsv", 1, "another --format (jsonl, not tsv)");
    assert_exits(JOB " --resume --shard 1/2", 1, "another --shard (1/1, not 1/2)");
    assert_exits("qed score -m n in -o out.jsonl --resume", 1, "another model");
    assert_exits("sed '$d' in >new;" SCORE "new -o out.jsonl --resume", 1, "another input");
    assert_exits(
        "cp -r out.jsonl.unfinished cut.jsonl.unfinished; : >cut.jsonl.unfinished/rows;" SCORE
        "in -o cut.jsonl --resume",
        1, "has lost rows");

    // A mark on a saved row shows that it is not scored again.
    assert_exits("sed -i '1s/^{/[/' whole.jsonl out.jsonl.unfinished/rows;" JOB " --resume", 0,
                 "going on after");
    assert_prints("cmp whole.jsonl out.jsonl; ls -d out*", "out.jsonl\nout.jsonl.done\n");
    assert_exits(JOB " --resume", 0, "out.jsonl is finished already");
    assert_prints("rm out.jsonl;" SCORE "new -o out.jsonl --resume && wc -l <out.jsonl", "18\n");
}

static void a_killed_shard_is_unfinished_until_it_is_resumed(G_GNUC_UNUSED void **state)
{
#define SHARD SCORE "in --format wmt --shard 1/1 -o part"
    write_varied_pairs("in", 19);
    assert_prints(SCORE "in --format wmt -o whole", "");
    assert_exits(KILLED_AT_SYNC "10 " SHARD " --checkpoint-every 0", KILLED, "");
    assert_exits("qed merge part* -o all", 1, "part is unfinished");
    assert_exits(SHARD, 1, "go on with --resume");

    const int lock = open("part.unfinished/lock", O_RDWR | O_CLOEXEC);
    assert_int_equal(flock(lock, LOCK_EX), 0);
    assert_exits(SHARD " --resume", 1, "another process is writing");
    close(lock);

    assert_exits(SHARD " --resume", 0, "going on after");
    assert_exits(SHARD " --resume", 0, "part is finished already");
    assert_exits(SHARD " --resume --pretokenized", 1, "part.done was made with another");
    assert_prints("qed merge part -o all;"
                  "for end in hter tags source_tags; do cmp whole.$end all.$end; done",
                  "");
}

static void a_kill_at_any_step_of_the_ending_loses_nothing(G_GNUC_UNUSED void **state)
{
#define ENDING SCORE "in.tsv --shard 1/1 -o part.tsv --resume --checkpoint-every 1000"
    assert_prints(SCORE "in.tsv -o whole.tsv", "");
    int kills = 0;
    for (int status = KILLED; status == KILLED; kills += status == KILLED) {
        g_auto(outcome) run = run_shell("rm -rf part*;" KILLED_AT_SYNC "%d " ENDING, kills + 1);
        status = run.status;
        assert_prints("set -e; test ! -e part.tsv || cmp part.tsv whole.tsv;" ENDING
                      "; qed merge part* | cmp - whole.tsv; ls -d part*",
                      "part.tsv\npart.tsv.done\n");
    }
    assert_true(kills >= 4);
}

static void rows_of_an_input_that_changed_meanwhile_are_dropped(G_GNUC_UNUSED void **state)
{
    write_text("in.tsv", "a\tb\n");
    const qed_job_options options = {.output = {"out.tsv", NULL, &(qed_input){.path = "in.tsv"}},
                                     .shard = {1, 1}};
    g_autoptr(GError) error = NULL;
    qed_job *job = qed_job_open(&options, NULL);
    const qed_result row = {.segment = {.id = "1", .src = "a", .mt = "b", .problem = "unread"}};
    assert_true(job && qed_job_begin(job, NULL) && qed_job_add(job, "m", &row, NULL));
    assert_prints("ls out.tsv.unfinished | grep json", "progress.json\n");
    write_text("in.tsv", "a\tc\n");
    assert_false(qed_job_finish(job, &error));
    assert_contains(error->message, "the input changed");
    qed_job_free(job);
    assert_prints("ls", "in.tsv\n");
}

static void a_daemon_may_do_any_part_of_a_job(G_GNUC_UNUSED void **state)
{
    write_varied_pairs("in", 19);
    start_daemon("-m m");
    assert_prints(SCORE "in -o whole.jsonl", "");
    assert_exits(KILLED_AT_SYNC "5 " SCORE "in --shard 1/2 -o 1.jsonl" CAREFULLY, KILLED, "");
    assert_exits("qed score --server d in --shard 1/2 -o 1.jsonl --resume", 0, "going on after");
    assert_prints(SCORE "in --shard 2/2 -o 2.jsonl; qed merge ?.jsonl | cmp - whole.jsonl", "");
}

static void a_job_does_not_go_on_with_a_reloaded_model(G_GNUC_UNUSED void **state)
{
    const GPid daemon = start_daemon("-m m");
    qed_remote_options options = {.patience = 120, .one_version = true};
    assert_true(qed_find_daemon("d", NULL, NULL, &options.daemon, NULL));
    g_autoptr(qed_remote_scorer) scorer = qed_remote_scorer_new(&options, NULL);
    assert_non_null(scorer);
    write_tiny_model("m", "encoder", 2);
    assert_int_equal(kill(daemon, SIGHUP), 0);
    await(status_number("models") == 1 &&
          !status_is("models/0/fingerprint", qed_remote_scorer_fingerprint(scorer)));

    g_autoptr(GError) error = NULL;
    qed_segment row = {.id = g_strdup("1"), .src = g_strdup("bank"), .mt = g_strdup("Bank")};
    assert_false(qed_remote_scorer_add(scorer, &row, &error) &&
                 qed_remote_scorer_flush(scorer, &error));
    assert_contains(error->message, "another version of tiny");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        model_test(merged_shards_are_one_run_in_every_format),
        model_test(rows_keep_their_ids_and_shards_their_share_of_the_text),
        scratch_test(annotation_files_follow_their_rows),
        model_test(merge_refuses_all_but_the_whole_of_one_job),
        model_test(wrong_calls_are_explained_and_leave_nothing),
        model_test(a_killed_job_goes_on_to_the_same_bytes),
        model_test(a_killed_shard_is_unfinished_until_it_is_resumed),
        model_test(a_kill_at_any_step_of_the_ending_loses_nothing),
        scratch_test(rows_of_an_input_that_changed_meanwhile_are_dropped),
        service_test(a_daemon_may_do_any_part_of_a_job),
        service_test(a_job_does_not_go_on_with_a_reloaded_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
