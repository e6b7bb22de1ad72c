#include "host/base/json.h"
#include "tests/support/expect.h"
#include "tests/support/sentences.h"

#include <string.h>

#define LABEL "qed label -s s -t t -p p "

static void write_triplets(void)
{
    write_text("s", "The bank is closed.\nI like music\n\n");
    write_text("t", "Das Ufer ist geschlossen.\n我喜欢\n\n");
    write_text("p", "Die Bank ist geschlossen.\n我喜欢音乐\n\n");
    write_text("a", "0-0 1-1 2-2 3-3 4-4\n0-0 1-1 2-2\n\n");
}

static void raw_text_becomes_a_whole_set(G_GNUC_UNUSED void **state)
{
    write_triplets();
    assert_prints("cat t | qed label -s s -t - -p p -a a -o set && cat set.src set.mt set.pe",
                  "The bank is closed .\nI like music\n\n"
                  "Das Ufer ist geschlossen .\n我 喜欢\n\n"
                  "Die Bank ist geschlossen .\n我 喜欢 音乐\n\n");
    assert_prints("cat set.hter", "0.400000\n0.333333\n0.000000\n");
    assert_prints("cat set.tags", "OK BAD OK BAD OK OK OK OK OK OK OK\nOK OK OK OK BAD\nOK\n");
    assert_prints("cat set.source_tags", "BAD BAD OK OK OK\nOK OK BAD\n\n");
}

static void stale_source_tags_are_removed(G_GNUC_UNUSED void **state)
{
    write_triplets();
    assert_prints(LABEL "-o set && " LABEL "--no-source-tags --pretokenized -o set && ls set.*",
                  "set.hter\nset.mt\nset.pe\nset.src\nset.tags\n");
    assert_prints("cat set.hter", "0.500000\n1.000000\n0.000000\n");
}

// Two blocks and a short tail. The first target word translates the second source word.
static void source_tags_are_learnt_alike_on_any_threads(G_GNUC_UNUSED void **state)
{
    write_toy_corpus("s", "p", 82000);
    assert_prints("sed 's/^t/x/' p >t && " LABEL "--pretokenized -o two --threads 5 && "
                  "uniq -c two.source_tags | tr -s ' ' && cmp s two.src",
                  " 82000 OK BAD OK OK OK OK OK OK OK OK OK OK\n");
    assert_prints("for f in s t p; do head -n 30 $f >few && mv few $f; done && " LABEL
                  "-o one --threads 1 && " LABEL "-o two --threads 5 && "
                  "cmp one.source_tags two.source_tags",
                  "");
}

static void bad_input_is_named_and_leaves_the_old_set(G_GNUC_UNUSED void **state)
{
    write_triplets();
    write_text("set.hter", "old\n");
    write_text("short", "a\nb\n");
    assert_exits("qed label -s s -t t -p short -o set", 1, "s has 3 lines but short has 2");
    write_text("far", "0-0\n0-0 1-3\n0-0\n");
    assert_exits(LABEL "-a far -o set", 1, "far:2: the link 1-3 is out of range");
    write_text("latin", "a\n\xF6\nc\n");
    assert_exits("qed label -s s -t latin -p p -o set", 1, "latin:2: not valid UTF-8");
    assert_exits("qed label -s s -t absent -p p -o set", 1, "cannot read absent");
    write_text("empty", "");
    assert_exits("qed label -s empty -t empty -p empty -o set", 1, "the files are empty");
    assert_prints("cat set.*", "old\n");
    assert_prints("qed label -s latin -t latin -p latin --encoding latin1 -o set && cat set.mt",
                  "a\nö\nc\n");
}

static void wrong_calls_are_refused(G_GNUC_UNUSED void **state)
{
    write_triplets();
    assert_exits("ln -s p set.pe && " LABEL "-o set", 2, "set.pe is also an input");
    assert_exits("cp a x.source_tags && " LABEL "-a x.source_tags --no-source-tags -o x", 2,
                 "x.source_tags is also an input");
    assert_exits("qed label -s s -p p -o out", 2, "expected -s SRC -t MT -p PE -o PREFIX");
    assert_exits("qed label -s - -t - -p p -o out <s", 2, "only one file can be standard input");
    assert_exits(LABEL "-o ./", 2, "needs a name");
    assert_exits(LABEL "-o absent/set", 1, "cannot write absent/set.src");
}

static void label_released_set(const char *prefix, const char *options)
{
    g_autofree char *quoted = g_shell_quote(prefix);
    g_auto(outcome) run =
        run_shell("qed label -s %s.src -t %s.mt -p %s.pe --pretokenized -o ours %s", quoted, quoted,
                  quoted, options);
    assert_string_equal(run.err, "");
}

// Appends the numbers of the lines that differ.
static void compare_with_release(const char *prefix, const char *ending, GString *differences)
{
    g_autofree char *our_path = g_strconcat("ours", ending, NULL);
    g_autofree char *their_path = g_strconcat(prefix, ending, NULL);
    g_auto(GStrv) ours = read_lines(our_path);
    g_auto(GStrv) theirs = read_lines(their_path);
    assert_int_equal(g_strv_length(ours), g_strv_length(theirs));
    for (int i = 0; ours[i]; i++)
        if (strcmp(ours[i], theirs[i]) != 0)
            g_string_append_printf(differences, " %s:%d", ending, i + 1);
}

static void check_released_split(const char *set, const char *split)
{
    // On these lines the released tags go with other capitals than the released words have.
    static const char recased[] =
        " .tags:773 .tags:1415 .tags:1706 .tags:2395 .tags:5372 .tags:6651 .tags:6675";
    g_autofree char *folder = shared_data(set);
    g_autofree char *prefix = g_build_filename(folder, split, NULL);
    label_released_set(prefix, "--no-source-tags");
    g_autoptr(GString) differences = g_string_new(NULL);
    compare_with_release(prefix, ".hter", differences);
    compare_with_release(prefix, ".tags", differences);
    assert_string_equal(differences->str,
                        g_str_has_suffix(prefix, "mlqe-pe/en-zh/train") ? recased : "");
}

static void released_labels_are_reproduced(G_GNUC_UNUSED void **state)
{
    static const char *const sets[] = {"wmt20/en-de",     "wmt20/en-zh",     "mlqe-pe/en-de",
                                       "mlqe-pe/en-zh",   "mlqe-pe/ro-en",   "mlqe-pe/et-en",
                                       "mlqe-pe/ne-en",   "mlqe-pe/si-en",   "mlqe-pe/ru-en",
                                       "wmt18/en-de.nmt", "wmt18/en-de.smt", "wmt18/en-lv.nmt"};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++) {
        check_released_split(sets[i], "dev");
        check_released_split(sets[i], "train");
    }
}

static void source_tags_come_near_the_released_ones(G_GNUC_UNUSED void **state)
{
    g_autofree char *prefix = shared_data("wmt20/en-de/train");
    label_released_set(prefix, "");
    g_auto(outcome) run = run_shell("qed eval '%s' ours --json", prefix);
    g_autoptr(json_t) scores = json_loads(run.out, 0, NULL);
    assert_true(json_number_value(json_object_get(json_object_get(scores, "source"), "mcc")) >
                0.72);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(raw_text_becomes_a_whole_set),
        scratch_test(stale_source_tags_are_removed),
        scratch_test(source_tags_are_learnt_alike_on_any_threads),
        scratch_test(bad_input_is_named_and_leaves_the_old_set),
        scratch_test(wrong_calls_are_refused),
        scratch_test(released_labels_are_reproduced),
        scratch_test(source_tags_come_near_the_released_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
