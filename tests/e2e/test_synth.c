#include "tests/support/expect.h"
#include "tests/support/sentences.h"
#include "tests/support/tiny_model.h"

#define SYNTH "qed synth -s s -r r -o set "

// The system translates a line as its fold, whether it was trained on it, and the line itself.
#define TRAIN                                                                                      \
    "--train 'echo train $QED_FOLD >>log; "                                                        \
    "paste \"$QED_TRAIN_SRC\" \"$QED_TRAIN_REF\" >\"$QED_MODEL/seen\"' "
#define TRANSLATE                                                                                  \
    "--translate 'echo translate $QED_FOLD >>log; test ! -e fail$QED_FOLD && "                     \
    "while read -r line; do echo $QED_FOLD $(grep -c \"$line\" \"$QED_MODEL/seen\") $line; "       \
    "done <\"$QED_INPUT\" >\"$QED_OUTPUT\"' "
#define K_FOLD SYNTH "--pretokenized --failures 0 --folds 3 " TRAIN TRANSLATE

static void ready_mt_is_labelled_like_post_edits(G_GNUC_UNUSED void **state)
{
    write_toy_corpus("s", "r", 50);
    assert_prints("sed 's/ t/ x/' r >t && " SYNTH "-t t --failures 0 && "
                  "qed label -s s -t t -p r -o real && uniq set.hter && "
                  "for e in src mt pe tags source_tags hter; do cmp set.$e real.$e || exit; done",
                  "0.083333\n");
}

static void failures_take_their_share_by_seed(G_GNUC_UNUSED void **state)
{
    write_toy_corpus("s", "r", 1000);
    g_auto(outcome) run = run_shell("sed 's/ t/ x/' r >t && " SYNTH "-t t --failures 0.3 && "
                                    "grep -vc ' x' set.mt");
    assert_in_range(g_ascii_strtoll(run.out, NULL, 10), 250, 350);
    assert_prints("cp set.mt first && " SYNTH "-t t --failures 0.3 --threads 1 && cmp first set.mt "
                  "&& " SYNTH "-t t --failures 0.3 --seed 2 && ! cmp -s first set.mt",
                  "");
    assert_exits("head -n 9 s >s9; head -n 9 r >r9; qed synth -s s9 -r r9 -o nine", 0,
                 "triplets written: 9; failures: copy 3, unrelated 3, drop 3, number 0, name 0");
    assert_prints(SYNTH "--failures 0.5 --kinds copy && sort -u set.hter", "0.000000\n1.000000\n");
}

static void a_copied_source_is_bad(G_GNUC_UNUSED void **state)
{
    write_text("s", "Close it\nGood morning\nOK!\n");
    write_text("r", "关上\n早上 好\nok\n");
    assert_prints(SYNTH "--kinds copy && cat set.mt set.tags set.hter",
                  "Close it\nGood morning\n"
                  "OK BAD OK BAD OK\nOK BAD OK BAD OK\n1.000000\n1.000000\n");
}

static void an_unrelated_sentence_is_bad(G_GNUC_UNUSED void **state)
{
    write_text("s", "one\ntwo\n");
    write_text("r", "एक\nदुई\n");
    assert_prints(SYNTH "--kinds unrelated && cat set.mt set.tags set.source_tags",
                  "दुई\nएक\nOK BAD OK\nOK BAD OK\nBAD\nBAD\n");
}

// Of many draws, the two commonest are the two clauses. Each leaves one BAD gap and no BAD word.
static void check_dropped_clauses(const char *reference, const char *expected)
{
    g_autofree char *command = g_strdup_printf(
        "yes 'a b c' | head -n 200 >s; yes '%s' | head -n 200 >r; " SYNTH
        "--pretokenized --kinds drop && ! grep -Ev '^(OK OK )*BAD( OK OK)*$' set.tags && "
        "export LC_ALL=C && sort set.mt | uniq -c | sort -rn | head -n 2 | cut -c 9- | sort",
        reference);
    assert_prints(command, expected);
}

static void clauses_are_dropped_in_any_script(G_GNUC_UNUSED void **state)
{
    check_dropped_clauses("Dr. Li kam , wir gingen heim .", "Dr. Li kam .\nwir gingen heim .\n");
    check_dropped_clauses("他 来 了 ， 我们 回家 。", "他 来 了 。\n我们 回家 。\n");
    check_dropped_clauses("उनी घर आए । हामी बजार गयौं", "उनी घर आए\nहामी बजार गयौं\n");
    check_dropped_clauses("ඔහු ගෙදර ආවා , අපි ගියා .", "අපි ගියා .\nඔහු ගෙදර ආවා .\n");
}

static void a_changed_number_is_bad_on_both_sides(G_GNUC_UNUSED void **state)
{
    write_text("s", "It costs 1,500 yuan\nHe came in 2019\nඔහු 1886දී ආවා\ntwo and 3 and 3\n");
    write_text("r", "价格是1500元\nउनी २०१९मा आए\nHe came in 1886\n2 und 3 und 3\n");
    assert_exits(SYNTH "--kinds number", 0, "suit none of the kinds of failure: 1");
    assert_prints(
        "cat set.source_tags set.tags",
        "OK OK BAD OK\nOK OK OK BAD\nOK BAD OK\n"
        "OK OK OK OK OK BAD OK OK OK\nOK OK OK BAD OK OK OK\nOK OK OK OK OK OK OK BAD OK\n");
    g_autofree char *mt = read_text("set.mt");
    assert_true(g_regex_match_simple("^价格 是 [1-9][0-9]{3} 元\nउनी [१-९][०-९]{3}मा आए\n"
                                     "He came in [1-9][0-9]{3}\n$",
                                     mt, 0, 0));
}

// Each side has two lines, whose last words are the names; `r` gets them exchanged.
static void check_names(const char *src, const char *reference, const char *expected)
{
    g_autofree char *command = g_strdup_printf(
        "for i in 1 2 3; do printf '%s'; done >s; for i in 1 2 3; do printf '%s'; done >r; " SYNTH
        "--pretokenized --kinds name && head -n 2 set.mt && sort -u set.tags set.source_tags",
        src, reference);
    g_autofree char *all = g_strconcat(expected, "OK OK BAD\nOK OK OK OK OK BAD OK\n", NULL);
    assert_prints(command, all);
}

static void names_are_exchanged_in_any_script(G_GNUC_UNUSED void **state)
{
    check_names("we like Paris\nwe like Oslo\n", "我们 喜欢 巴黎\n我们 喜欢 奥斯陆\n",
                "我们 喜欢 奥斯陆\n我们 喜欢 巴黎\n");
    check_names("उनी गए पोखरा\nउनी गए दिल्ली\n", "he visited Pokhara\nhe visited Delhi\n",
                "he visited Delhi\nhe visited Pokhara\n");
    check_names("ඔහු ගියා යාපනය\nඔහු ගියා රෝමය\n", "he visited Jaffna\nhe visited Rome\n",
                "he visited Rome\nhe visited Jaffna\n");
    check_names("the city Paris\nthe city Oslo\n", "die Stadt Paris\ndie Stadt Oslo\n",
                "die Stadt Oslo\ndie Stadt Paris\n");
}

static void excluded_sources_match_in_any_form(G_GNUC_UNUSED void **state)
{
    write_text("s", "It's here.\nIt is here.\n我喜欢音乐。\n\n");
    write_text("r", "a\nb\nc\nd\n");
    write_text("dev1", "it 's here .\n");
    write_text("dev2", "我 喜欢 音乐 。\n");
    assert_exits(SYNTH "--failures 0 --exclude dev1 --exclude dev2", 0,
                 "have an excluded source: 2\nqed: left out pairs that have an empty side: 1");
    assert_prints("cat set.src set.pe", "It is here .\nb\n");
    assert_exits(SYNTH "--exclude set.src", 2, "set.src is also an input");
}

static void no_fold_is_trained_on_what_it_translates(G_GNUC_UNUSED void **state)
{
    write_toy_corpus("s", "r", 20);
    assert_prints("for f in s r; do cat $f $f >twice && mv twice $f; done && " K_FOLD
                  "--work 'it'\\''s $(a) folder' && cut -d ' ' -f 3- set.mt | cmp - s && "
                  "cmp set.pe r && cut -d ' ' -f 1,2 set.mt | sort -u",
                  "1 0\n2 0\n3 0\n");
    // Each pair is in the training text of the two other folds.
    assert_prints("cat it*/fold-*/model/seen | sort >seen && "
                  "(paste s r; paste s r) | sort | cmp - seen",
                  "");
}

static void folds_resume_but_not_with_other_input(G_GNUC_UNUSED void **state)
{
    write_toy_corpus("s", "r", 20);
    assert_exits("touch fail2; " K_FOLD, 1, "fold 2 of 3: the translate command failed");
    assert_false(g_file_test("set.mt", G_FILE_TEST_EXISTS));
    assert_prints("rm fail2 log; " K_FOLD "&& cat log && cut -d ' ' -f 3- set.mt | cmp - s",
                  "translate 2\ntrain 3\ntranslate 3\n");
    assert_exits(K_FOLD "--folds 4", 1, "another corpus or number of folds");
    assert_exits("sed -i '$s/t/x/' r; " K_FOLD, 1, "another corpus or number of folds");
    assert_exits(K_FOLD "--work .", 2, "holds other files");
}

static void a_translate_command_works_alone_and_is_checked(G_GNUC_UNUSED void **state)
{
    write_toy_corpus("s", "r", 20);
    assert_exits(SYNTH "--folds 1 --translate 'sed 1d \"$QED_INPUT\" >\"$QED_OUTPUT\"'", 1,
                 "fold-1/input has 20 lines but ");
    assert_exits(SYNTH "--folds 1 --translate true", 1, "wrote nothing to \"$QED_OUTPUT\"");
    assert_prints(
        "cat s | qed synth -s - -r r -o new --folds 30 --failures 0 "
        "--translate 'tr s t <\"$QED_INPUT\" >\"$QED_OUTPUT\"' && tr s t <s | cmp - new.mt",
        "");
}

#define SAMPLE SYNTH "--sample --encoder lm --failures 0 "
// Succeeds if the MT differs from the references, and yet has only their words.
#define ONLY_REFERENCE_WORDS                                                                       \
    "! cmp -s set.mt set.pe && tr ' ' '\\n' <set.pe >known && ! tr ' ' '\\n' <set.mt | grep "      \
    "-vxFf known"

static void sampled_errors_follow_the_seed(G_GNUC_UNUSED void **state)
{
    write_tiny_language_model("lm");
    write_toy_corpus("s", "r", 300);
    assert_prints(SAMPLE "&& " ONLY_REFERENCE_WORDS, "");
    assert_prints("cp set.mt first && " SAMPLE "--threads 1 && cmp first set.mt && " SAMPLE
                  "--seed 2 --precision f32 && ! cmp -s first set.mt",
                  "");
}

static void sampling_takes_long_pairs_and_tiny_corpora(G_GNUC_UNUSED void **state)
{
    write_tiny_language_model("lm");
    write_toy_corpus("a", "b", 300);
    assert_prints("xargs -n 900 <a >s; xargs -n 900 <b >r; " SAMPLE
                  "&& wc -l <set.mt && " ONLY_REFERENCE_WORDS,
                  "4\n");
    assert_prints("yes good | head -n 20 >s; yes 好 | head -n 20 >r; " SAMPLE
                  "&& tr ' ' '\\n' <set.mt | uniq",
                  "好\n");
}

static void sampling_needs_a_language_model(G_GNUC_UNUSED void **state)
{
    write_tiny_encoder("lm");
    write_toy_corpus("s", "r", 2);
    assert_exits(SAMPLE, 1, "/lm has no masked-language head");
    assert_exits(SAMPLE "--precision int8", 2, "f32 or bf16");
    assert_exits(SAMPLE "-t r", 2, "only one source");
    assert_exits(SYNTH "--encoder lm", 2, "need --sample");
    assert_prints("ls", "lm\nr\ns\n");
}

static void wrong_calls_are_refused(G_GNUC_UNUSED void **state)
{
    write_toy_corpus("s", "r", 2);
    assert_exits("qed synth -s s -o set", 2, "expected -s SRC -r REF -o PREFIX");
    assert_exits(SYNTH "-t r --translate true", 2, "only one source");
    assert_exits(SYNTH "--train true", 2, "needs a translate command");
    assert_exits(SYNTH "--train true --translate true --folds 1", 2, "from 2 to 100");
    assert_exits(SYNTH "--failures 10", 2, "from 0 to 1");
    assert_exits(SYNTH "--kinds copy,typo", 2, "unknown kind of failure 'typo'");
    assert_exits(SYNTH "--kinds number", 1, "no pair of the corpus is usable");
    assert_exits("echo more >>r; " SYNTH, 1, "s has 2 lines but r has 3");
    assert_prints("ls", "r\ns\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(ready_mt_is_labelled_like_post_edits),
        scratch_test(failures_take_their_share_by_seed),
        scratch_test(a_copied_source_is_bad),
        scratch_test(an_unrelated_sentence_is_bad),
        scratch_test(clauses_are_dropped_in_any_script),
        scratch_test(a_changed_number_is_bad_on_both_sides),
        scratch_test(names_are_exchanged_in_any_script),
        scratch_test(excluded_sources_match_in_any_form),
        scratch_test(no_fold_is_trained_on_what_it_translates),
        scratch_test(folds_resume_but_not_with_other_input),
        scratch_test(a_translate_command_works_alone_and_is_checked),
        scratch_test(sampled_errors_follow_the_seed),
        scratch_test(sampling_takes_long_pairs_and_tiny_corpora),
        scratch_test(sampling_needs_a_language_model),
        scratch_test(wrong_calls_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
