// Who can reach the daemon, by ZeroMQ and by HTTP.
#include "tests/support/services.h"

#include <signal.h>
#include <string.h>

#define KEYS                                                                                       \
    "for name in daemon alice node stranger; do qed keygen $name 2>/dev/null; done;"               \
    "(echo '# people'; cat alice.pub) >clients; cp node.pub workers"
#define LISTS "--key daemon.key --allow-clients clients --allow-workers workers "
#define CURL "curl --noproxy '*' -s "
#define ONE_PAIR "-d '{\"segments\": [{\"src\": \"Two boats\", \"mt\": \"Zwei Boote\"}]}' "

static void keygen_keeps_secrets_and_replaces_none(G_GNUC_UNUSED void **state)
{
    assert_prints("umask 022; qed keygen a; qed keygen b; stat -c %a a.key a.pub;"
                  "! cmp -s a.key b.key",
                  "600\n644\n");
    assert_exits("qed keygen a", 1, "will not replace a.key");
    assert_exits("qed serve -m m --key a.pub", 1, "every user can read it");
    assert_exits("chmod 600 a.pub; qed serve -m m --key a.pub", 1, "not a .key file");
    assert_exits("qed serve -m m --key a.key --allow-clients b.key", 1,
                 "b.key:1: not a public key");
}

// Each is refused before any socket is opened.
static void nothing_beyond_this_machine_goes_unprotected(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"--listen 'tcp://*:0'", "needs --key daemon.key, from 'qed keygen daemon'"},
        {"--listen 0.0.0.0:0 --key daemon.key", "--allow-clients FILE"},
        {"--listen-workers 'tcp://[::]:0' --key daemon.key --allow-clients clients",
         "--allow-workers FILE"},
        {"--listen-workers 127.0.0.1:0", "could read the clients' text, the daemon needs --key"},
        {"--allow-clients clients", "needs --key"},
        {"--key daemon.key --allow-clients clients --allow-workers alice.pub", "is in both"},
        {"--http 0.0.0.0:0", "needs a token"},
        {"--http 0.0.0.0:0 --http-token daemon.key", "and TLS"},
        {"--http 0.0.0.0:0 --tls-cert c --tls-key k", "needs a token"},
    };
    assert_prints(KEYS, "");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *command = g_strconcat("qed serve -m m ", cases[i][0], NULL);
        assert_exits(command, 2, cases[i][1]);
    }
    assert_exits("qed score in.tsv --server 0.0.0.0:0", 2, "needs --key");
    assert_exits("qed worker --connect 0.0.0.0:0", 2, "needs --key");
    assert_exits("qed worker --connect 127.0.0.1:0", 2,
                 "could read the clients' text, needs --key");
}

static void set_from_log(const char *variable, const char *lead)
{
    g_autofree char *value = logged_after("daemon.log", lead);
    g_setenv(variable, value, true);
}

static void only_listed_keys_get_in_and_each_in_its_role(G_GNUC_UNUSED void **state)
{
    assert_prints(KEYS, "");
    start_daemon(
        "-m m --listen 127.0.0.1:0 --listen-workers 127.0.0.1:0 --partition layers " LISTS);
    set_from_log("CLIENTS", "clients: tcp://");
    set_from_log("WORKERS", "workers: tcp://");
#define AS_CLIENT "qed score in.tsv --server $CLIENTS --server-key daemon.pub --key "
#define AS_WORKER "qed worker --connect $WORKERS --server-key daemon.pub --key "
    assert_exits(AS_CLIENT "stranger.key", 1, "does not allow the key");
    assert_exits(AS_CLIENT "node.key", 1, "does not allow the key");
    assert_exits(AS_WORKER "alice.key", 1, "does not allow the key");
    assert_exits("qed status --server $CLIENTS --wait 60", 1, "needs --key");
    assert_exits("qed status --server $CLIENTS --wait 60 --key alice.key --server-key node.pub", 1,
                 "not the daemon of --server-key");
    await(status_number("counts/failed_handshakes") >= 4);

    start_service("worker.log", AS_WORKER "node.key");
    await(status_number("models/0/members/0/routes/0/stages") == 2 && ready_routes() == 1);
    assert_prints("qed score -m m in.tsv >local;" AS_CLIENT "alice.key | cmp - local", "");
    assert_prints("cat stranger.pub >>clients;" AS_CLIENT "stranger.key | cmp - local", "");
}

static GPid start_http(const char *arguments)
{
    g_autofree char *all = g_strconcat("-m m --http 127.0.0.1:0 ", arguments, NULL);
    const GPid daemon = start_daemon(all);
    set_from_log("URL", "HTTP: ");
    return daemon;
}

static void assert_http(const char *arguments, const char *status, const char *text)
{
    g_auto(outcome) run = run_shell(CURL "-w '\\n%%{http_code}' %s", arguments);
    assert_contains(run.out, text);
    assert_string_equal(strrchr(run.out, '\n') + 1, status);
}

static void http_gives_the_rows_of_qed_score(G_GNUC_UNUSED void **state)
{
    write_varied_pairs("in", 30);
    start_http("");
    g_autoptr(json_t) rows = rows_of("qed score -m m in --langs fr-en");
    g_autoptr(json_t) answer =
        rows_of("echo \"{\\\"model\\\": \\\"m\\\", \\\"langs\\\": \\\"fr-en\\\", \\\"segments\\\": "
                "[$(paste -sd, in)]}\" | " CURL "-d @- $URL/v1/score | tr -d '\\n'");
    assert_true(json_equal(json_at(answer, "0/results"), rows));
    assert_http(ONE_PAIR "$URL/v1/score", "200", "{\"id\": \"1\", \"model\": \"tiny\"");
    assert_http("-d '{\"segments\": []}' $URL/v1/score", "200", "\"results\": [");
    assert_http("$URL/health", "200", "ready");
    assert_http("$URL/info", "200", "\"request_segments\": 4096");
    assert_http("$URL/metrics", "200", "\nqed_segments_total 31\n");
    assert_prints(CURL "$URL/metrics | grep -cvE '^(# TYPE \\w+ \\w+|\\w+(\\{\\w+=\"[^\"]*\"})? "
                       "[0-9.e+-]+)$' || true",
                  "0\n");

    g_autoptr(json_t) description = rows_of(CURL "$URL/openapi.json | tr -d '\\n'");
    const json_t *required = json_at(description, "0/components/schemas/Row/required");
    assert_int_equal(json_array_size(required), json_object_size(json_array_get(rows, 0)));
    for (size_t i = 0; i < json_array_size(required); i++)
        assert_non_null(
            json_at(json_array_get(rows, 0), json_string_value(json_array_get(required, i))));
}

static void http_names_each_cause(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][3] = {
        {"-d '{\"segments\": [' $URL/v1/score", "400", "not JSON"},
        {"-d \"$(printf '[\"\\377\"]')\" $URL/v1/score", "400", "not JSON"},
        {"-d '{\"segments\": [{\"src\": \"a\"}]}' $URL/v1/score", "422", "segment 1"},
        {"-d '{\"segments\": [], \"fast\": 1}' $URL/v1/score", "422", "fast"},
        {"-d '{\"segments\": [], \"langs\": \"x\"}' $URL/v1/score", "422", "no language pair"},
        {"-d '{\"segments\": [], \"model\": \"x\"}' $URL/v1/score", "404", "unknown_model"},
        {"-d '{\"segments\": [{\"src\": \"a\", \"mt\": \"b\"}], \"deadline_ms\": 1}' $URL/v1/score",
         "504", "deadline"},
        {"--data-binary @large $URL/v1/score", "413", "4 MiB"},
        {"--data-binary @large -H 'Transfer-Encoding: chunked' $URL/v1/score", "413", "4 MiB"},
        {"$URL/v1/score", "405", "POST"},
        {"$URL/other", "404", "openapi.json"},
        {"$URL/health", "503", "waiting"},
        {"-H 'Host: pages.example' $URL/info", "403", "Host"},
        {"-H 'Host: localhost.example' $URL/info", "403", "Host"},
        {"-H 'Origin: http://pages.example' " ONE_PAIR "$URL/v1/score", "403", "other origins"},
        {"-H 'Origin: null' $URL/info", "403", "other origins"},
        {"-H 'Host: localhost:1' -H 'Origin: http://localhost:1' $URL/info", "200", "limits"},
    };
    assert_prints("truncate -s 5M large", "");
    const GPid daemon = start_http("--workers 0 --queue 1");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_http(cases[i][0], cases[i][1], cases[i][2]);

    const GPid waiting = start_service("log", CURL ONE_PAIR "$URL/v1/score");
    await(status_number("queue/segments") == 1);
    assert_http(ONE_PAIR "$URL/v1/score", "429", "busy");
    stop_service(waiting, SIGKILL);
    await(status_number("queue/segments") == 0);

    const GPid last = start_service("log", CURL ONE_PAIR "$URL/v1/score -o last");
    await(status_number("queue/segments") == 1);
    assert_int_equal(stop_service(daemon, SIGTERM), 0);
    assert_int_equal(await_exit(last), 0);
    assert_true(file_has("last", "\"stopping\""));
}

static void https_asks_for_its_token(G_GNUC_UNUSED void **state)
{
    assert_prints("umask 077; openssl rand -hex 32 >token; echo short >short;"
                  "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=q"
                  " -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert",
                  "");
    assert_exits("qed serve -m m --workers 0 --http 127.0.0.1:0 --http-token short", 1, "16 char");
    assert_exits("qed serve -m m --workers 0 --http 127.0.0.1:0 --tls-cert token --tls-key key", 1,
                 "PEM files");
    start_http("--workers 0 --http-token token --tls-cert cert --tls-key key");
    assert_http("--cacert cert $URL/info", "401", "Bearer");
    assert_http("--cacert cert -H \"Authorization: Bearer x$(cat token)\" $URL/info", "401", "");
    assert_http("--cacert cert -H \"Authorization: Bearer $(cat token)\" $URL/info", "200",
                "limits");
    assert_http("--cacert cert $URL/health", "503", "{\"state\": \"waiting\"}");
    assert_http("http${URL#https}/health", "000", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        service_test(keygen_keeps_secrets_and_replaces_none),
        service_test(nothing_beyond_this_machine_goes_unprotected),
        service_test(only_listed_keys_get_in_and_each_in_its_role),
        service_test(http_gives_the_rows_of_qed_score),
        service_test(http_names_each_cause),
        service_test(https_asks_for_its_token),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
