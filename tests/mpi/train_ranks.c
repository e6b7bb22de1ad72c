// `qed train` as several ranks of Open MPI, on one machine.
#include "tests/support/services.h"
#include "tests/support/toy_sets.h"
#include "tests/support/training.h"

#include <string.h>

#define MPIRUN "mpirun --allow-run-as-root --oversubscribe --bind-to none "
#define DATA " --train train --dev dev --precision f32 --batch 8 --rate 1e-3 --head-rate 1e-2 "
#define BERING " qed train --encoder encoder" DATA
#define CEQE                                                                                       \
    " qed train --arch ceqe --vocabulary 64 --affix-rows 64 --embedding 16 --filters 16 "          \
    "--units " G_STRINGIFY(TINY_UNITS) DATA

// The last step of an epoch has one pair, so some rank has none.
static int enter_scratch_with_sets(void **state)
{
    const int failed = enter_scratch_with_services(state);
    write_toy_set("train", 41, 8, 1);
    write_toy_set("dev", 16, 8, 2);
    write_toy_set("test", 16, 8, 3);
    return failed;
}
#define ranks_test(test)                                                                           \
    cmocka_unit_test_setup_teardown(test, enter_scratch_with_sets, leave_scratch_with_services)

static float *values_of(const qed_tensors *tensors, const char *name, qed_shape shape)
{
    float *values = g_new(float, shape.rows *shape.columns);
    assert_true(qed_tensors_read(tensors, name, shape, values, NULL));
    return values;
}

// The table of contents of a model's safetensors file.
static json_t *header_of(const qed_model *model)
{
    g_autofree char *path =
        g_build_filename(model->folder, qed_first_member(model)->weights_file, NULL);
    g_autofree char *bytes = read_text(path);
    uint64_t length = 0;
    memcpy(&length, bytes, sizeof length);
    return json_loadb(bytes + sizeof length, length, 0, NULL);
}

// Between two models' weights, over all their tensors of numbers.
static double distance(const char *folder, const char *other_folder)
{
    g_autoptr(qed_model) model = qed_model_open(folder, NULL);
    g_autoptr(qed_model) other = qed_model_open(other_folder, NULL);
    assert_true(model && other);
    const qed_tensors *a = qed_first_member(model)->tensors, *b = qed_first_member(other)->tensors;
    g_autoptr(json_t) header = header_of(model);
    double squares = 0;
    for (void *each = json_object_iter(header); each; each = json_object_iter_next(header, each)) {
        const char *name = json_object_iter_key(each);
        const char *type = json_string_value(json_at(json_object_iter_value(each), "dtype"));
        if (!type || g_str_equal(type, "U8"))
            continue;
        const qed_shape shape = qed_tensors_shape(a, name);
        g_autofree float *x = values_of(a, name, shape);
        g_autofree float *y = values_of(b, name, shape);
        for (size_t at = 0; at < shape.rows * shape.columns; at++)
            squares += pow(x[at] - y[at], 2);
    }
    return sqrt(squares);
}

// Returns what the ranks said.
static char *assert_ranks_train_as_one(int ranks, const char *command)
{
    g_autofree char *others = g_strdup_printf(
        "set -e; rm -rf one many unmoved; %s -o one; %s -o unmoved" UNMOVED "--pretrain-epochs 0.1",
        command, command);
    g_autofree char *launch = g_strdup_printf(MPIRUN "-n %d %s -o many", ranks, command);
    train(others);
    g_autofree char *notices = notices_of(launch);
    g_auto(GStrv) around_saves = g_strsplit(notices, "saved many", -1);
    assert_int_equal(g_strv_length(around_saves), 2);
    assert_prints("ls many | grep -v weights-", "learning-curve.svg\nmanifest.json\nprobe.json\n");

    const double share = distance("one", "many") / distance("one", "unmoved");
    g_autoptr(json_t) one = rows_of(SCORE "-m one");
    g_autoptr(json_t) many = rows_of(SCORE "-m many");
    print_message("%d ranks: weights differ by %.1e of their way, results by %.1e\n", ranks, share,
                  largest_difference(one, many));
    assert_near(share, 0, 2e-3);
    assert_near(largest_difference(one, many), 0, 1e-4);
    return g_steal_pointer(&notices);
}

static void ranks_give_the_weights_of_one_for_each_kind_of_training(G_GNUC_UNUSED void **state)
{
    g_free(assert_ranks_train_as_one(2, BERING "--epochs 2"));
    g_free(assert_ranks_train_as_one(2, BERING "--epochs 2 --full --rate 1e-4"));
    g_free(assert_ranks_train_as_one(3, BERING "--epochs 2 --freeze-encoder"));
    g_free(assert_ranks_train_as_one(2, CEQE "--epochs 2"));
}

static void ranks_keep_together_through_phases_and_early_stops(G_GNUC_UNUSED void **state)
{
    assert_prints("rm train.*tags train.hter", "");
    g_autofree char *notices = assert_ranks_train_as_one(
        2,
        BERING "--pretrain train --epochs 30 --eval-every 2 --patience 2 --decay 0.5 --warm-up 0");
    assert_contains(notices, "phase one, epoch");
    assert_contains(notices, "training, epoch");
    assert_null(strstr(notices, "epoch 30.00"));
}

static void a_killed_rank_ends_all_and_they_go_on_to_the_same_bytes(G_GNUC_UNUSED void **state)
{
#define LONG BERING "--epochs 4 --checkpoint-every 0 -o out"
    train(MPIRUN "-n 2" LONG " && mv out alone");
    // Rank 0 waits for a reader of the curve at its first evaluation, so the run cannot end.
    write_text("rank", "echo $$ >pid$OMPI_COMM_WORLD_RANK; exec \"$@\"\n");
    assert_prints("mkdir out && mkfifo out/learning-curve.svg", "");
    const GPid launcher = start_service("train.log", MPIRUN "-n 2 sh rank" LONG);
    await(file_has("train.log", ", epoch 1.00"));
    assert_prints("kill -KILL $(cat pid1)", "");
    assert_int_not_equal(await_exit(launcher), 0);
    assert_prints("rm out/learning-curve.svg; ls out; cp -r out kept", "unfinished\n");

    assert_exits(MPIRUN "-n 2" LONG, 0, "going on from step 5 of 24");
    assert_prints("diff -r alone out && rm -r out && mv kept out", "");
    assert_exits(LONG, 0, "going on from step 5 of 24");
    g_autoptr(json_t) by_two = rows_of(SCORE "-m alone");
    g_autoptr(json_t) ended_by_one = rows_of(SCORE "-m out");
    assert_near(largest_difference(by_two, ended_by_one), 0, 1e-4);
}

static void ranks_that_differ_or_fail_end_all(G_GNUC_UNUSED void **state)
{
#define WITH_SECOND MPIRUN "-n 1" BERING "-o out : -n 1"
    assert_exits(WITH_SECOND BERING "-o out --seed 2", 1, "differ in their settings");
    assert_exits(WITH_SECOND BERING "-o out --train test", 1, "differ in their --train data");
    assert_exits(WITH_SECOND BERING "-o other", 1, "differ in their starting model or -o");
    assert_exits(WITH_SECOND BERING "-o out --train absent", 1, "rank 1: ");
    assert_prints("mkdir away && cp -r encoder train.* dev.* away", "");
    assert_exits(WITH_SECOND " --wdir $PWD/away" BERING "-o out", 1, "that all ranks share");
    assert_prints("find out other away/out -type f ! -empty", "");
}

static void the_ranks_of_a_node_spread_over_its_devices(G_GNUC_UNUSED void **state)
{
#define ON_TWO_DEVICES "POCL_DEVICES='pthread pthread' " MPIRUN "-n 3" BERING "-o out" UNMOVED
#define PLACES " 2>&1 | sed -n 's/.*rank \\(.\\) of 3 .*, device \\(.\\).*/\\1:\\2/p' | sort"
    assert_prints(ON_TWO_DEVICES PLACES, "0:0\n1:1\n2:0\n");
    assert_prints(ON_TWO_DEVICES "--device 1 --device 0" PLACES, "0:1\n1:0\n2:1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ranks_test(ranks_give_the_weights_of_one_for_each_kind_of_training),
        ranks_test(ranks_keep_together_through_phases_and_early_stops),
        ranks_test(a_killed_rank_ends_all_and_they_go_on_to_the_same_bytes),
        ranks_test(ranks_that_differ_or_fail_end_all),
        ranks_test(the_ranks_of_a_node_spread_over_its_devices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
