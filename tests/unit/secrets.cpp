#include "store/secrets.hpp"

#include "store/privacy.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

Strings secrets_in_command(const Strings& words) {
  Experiment experiment;
  experiment.bench.run = words;
  experiment.bench.env["PLAIN"] = "from-variable";
  experiment.bench.params = {{"k", {"from-parameter"}}};
  return secrets_of(experiment);
}

}  // namespace

TEST_CASE("a secret is hidden by its value wherever it was recognised") {
  for (const Strings& words :
       std::vector<Strings>{{"--api-key", "madeup4711"},
                            {"--accessKey=madeup4711"},
                            {"-H", "X-Api-Key: madeup4711"},
                            {"-H", "Authorization: token madeup4711"},
                            {"-H", "Authorization: Custom madeup4711"},
                            {"--header=Private-Token:madeup4711"},
                            {"-H", "Cookie: theme=dark; sid=madeup4711"},
                            {"-d", R"({"n":1,"api_key":"madeup4711"})"},
                            {"-d", R"({"auth": {"password": "madeup4711", "n": 1}})"},
                            {"-d", "{'client_secret': 'madeup4711'}"},
                            {"-d", "password=madeup4711&user=me"},
                            {"-u", "me:madeup4711"},
                            {"postgres://me:madeup4711@db/x"},
                            {"http://db/x?n=1&key=madeup4711&m=2"},
                            {"sh", "-c", "API_KEY=madeup4711 ./bench"},
                            {"sh", "-c", "./bench --token 'madeup4711'; true"},
                            {"sh", "-c", "curl -H 'Authorization: Basic madeup4711' x"},
                            {"sh", "-c", R"(curl -d "{\"token\": \"madeup4711\"}" x)"},
                            {R"(-O2 -DAPI_TOKEN=\"madeup4711\" -g)"}}) {
    CAPTURE(words);
    const Strings secrets = secrets_in_command(words);
    CHECK(without_secrets("got madeup4711.", secrets) == "got <hidden>.");
  }
  CHECK(contains(secrets_in_command({"--password", "{k}"}), "from-parameter"));
  CHECK(contains(secrets_in_command({"sh", "-c", "x --token ${PLAIN}"}), "from-variable"));
}

TEST_CASE("a secret in a diff is hidden and code about tokens is not") {
  for (const char* line :
       {"+DB_PASSWORD=madeup4711x2", R"(+  api_key = "madeup4711x2";)", "-password: madeup4711x2",
        R"(+ "client_secret": "madeup4711x2",)", "+export SLACK_TOKEN=madeup4711x2"}) {
    CHECK(without_secrets(line, {}) == replace_all(line, "madeup4711x2", "<hidden>"));
  }
  for (const char* line : {"+  token = sample(context);", R"(+  bos_token = "<|begin_of_text|>";)",
                           "+  secret = derive_key(seed);", "+PASSWORD=$FROM_VAULT",
                           "+MAX_TOKEN=1000000000000", "+  login(api_key=read_key(path))"}) {
    CHECK(without_secrets(line, {}) == line);
  }
}

TEST_CASE("a secret is hidden in quotes and escapes and takes nothing else with it") {
  const auto shown = [](const Strings& words) {
    return without_secrets(shell_words(words), secrets_in_command(words));
  };
  CHECK(shown({"--password", "it's a \"word\" too"}) == "--password '<hidden>'");
  CHECK(shown({"x://me:p%40ssword@db", "p@ssword"}).ends_with("<hidden>"));
  CHECK_FALSE(has_text(shown({"x://me:p%40ssword@db"}), "ssword"));
  CHECK(shown({"TOKEN=madeup4711 ./bench -n 1"}) == "'TOKEN=<hidden> ./bench -n 1'");
  for (const Strings& words : std::vector<Strings>{{"bench", "auth::login_fast"},
                                                   {"--no-auth", "--threads=4"},
                                                   {"--password-file", "/dev/null"},
                                                   {"http://auth:8080/login"}}) {
    CHECK(shown(words) == shell_words(words));
  }
}

TEST_CASE("a secret that looks like a commit or a figure damages neither") {
  const std::string commit = "2dd84169d1234567" + std::string(24, 'a');
  Run run;
  run.arms = {{.commit = commit}};
  run.secrets = {commit, "20260101", "123456"};
  const Scrubber scrub(run);
  for (const std::string& text : Strings{commit, "20260101-123456-x", "see 20260101-123456-x",
                                         "0.123456 or 123456.5 or 91234567"}) {
    CHECK(scrub(text) == text);
  }
  CHECK(scrub("pin 123456.") == "pin <hidden>.");
}

}  // namespace ablab::test
