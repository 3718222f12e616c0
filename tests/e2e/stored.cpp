// What is stored, and what is printed from it.
#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

Reply compare_briefly(const Sandbox& box, Strings words) {
  words.insert(words.begin(), "compare");
  append(words, split_words("--workdir . --format=json --set measure.max_pairs=2"));
  return box.ablab(words);
}

}  // namespace

TEST_CASE("no key's name keeps a secret or the home path in a result") {
  Sandbox box;
  box.environment["DEPLOY_TOKEN"] = "from-the-shell";
  const std::string home = box.path("home").string();
  const Strings words{"-L",
                      "output",
                      home + "/one,x" + home + ".",
                      "-L",
                      "id",
                      "from-the-shell",
                      "-L",
                      "base",
                      "madeup4711",
                      "true -H 'X-Api-Key: madeup4711' {output} {id}",
                      "true {base}"};
  const Reply reply = compare_briefly(box, words);
  INFO(reply.err);
  REQUIRE(reply.code == 0);
  std::string shared = reply.out + reply.err;
  for (const char* file :
       {"run.json", "samples.jsonl", "result.json", "report.md", "report.html"}) {
    shared += box.read(box.last_result() + "/" + file);
  }
  const Strings leaked = search(shared, "madeup4711|from-the-shell|" + literal_pattern(home));
  CAPTURE(leaked);
  CHECK(leaked.empty());
  CHECK(reply.rows().at(0)["params"]["output"] == "~/one");

  Strings again = words;
  again.emplace_back("--resume");
  CHECK(compare_briefly(box, again).code == 0);
}

TEST_CASE("a secret in a metric's name or the experiment's does not stop a resume") {
  const Sandbox box;
  const std::string yaml = R"(
name: for swordfish
arms: [{name: a, run: [echo, '1']}, {name: b, run: [echo, '2']}]
bench: {kind: command, env: {PASSWORD: swordfish}, metrics: {name: swordfish, regex: '(\d)', better: lower}}
measure: {max_pairs: 2})";
  const Reply first = box.run_yaml(yaml);
  INFO(first.err);
  CHECK_FALSE(has_text(first.out + first.err, "swordfish"));
  CHECK(box.run_yaml(yaml, {"--resume"}).code == 0);
}

TEST_CASE("a stored integer that does not fit is damage") {
  const Sandbox box;
  fs::copy(ABLAB_SOURCE_DIR "/tests/data/finished-2/bisection", box.path("old"),
           fs::copy_options::recursive);
  for (const auto& [file, field] :
       std::vector<std::pair<std::string, std::string>>{{"samples.jsonl", "cell"},
                                                        {"samples.jsonl", "order"},
                                                        {"samples.jsonl", "exit_code"},
                                                        {"run.json", "format"},
                                                        {"run.json", "max_pairs"},
                                                        {"bisect.json", "launches"},
                                                        {"result.json", "pairs"}}) {
    const std::string whole = box.read("old/" + file);
    for (const std::string number : {"2e101", "-0.5", "-4294967296"}) {
      box.write("old/" + file,
                replace_pattern(whole, "(\"" + field + R"(":[\s\[]*)\d+)", "${1}" + number));
      check_mentions(box.ablab({"report", "old"}).err, {file, "is damaged", "an integer"});
    }
    box.write("old/" + file, whole);
  }
}

TEST_CASE("last is the result that was printed last") {
  const Sandbox box;
  const auto last = [&] { return box.ablab({"report", "last", "--format=json"}).json()["id"]; };
  const Json first = compare_briefly(box, {"true 1", "true 2"}).json()["id"];
  // Without its report, a result counts as cut short.
  fs::remove(box.path(box.last_result()) / "result.json");
  const Json second = compare_briefly(box, {"true 3", "true 4"}).json()["id"];
  CHECK(last() == second);
  CHECK(compare_briefly(box, {"true 1", "true 2", "--resume"}).json()["id"] == first);
  CHECK(last() == first);

  const Reply failed = compare_briefly(box, {"true", "false"});
  CHECK(failed.out.empty());
  CHECK(last() == first);
}

TEST_CASE("a closed pipe is no error and a full disk is one") {
  const Sandbox box;
  // The reader has gone before ablab starts.
  const Reply closed = box.run_program(
      {"bash", "-c", R"(exec > >(true); wait $!; exec "$0" schema)", ABLAB_PROGRAM});
  CHECK(closed.code == 0);
  CHECK(closed.err.empty());
  const Reply full = box.run_program({"sh", "-c", R"("$0" schema >/dev/full)", ABLAB_PROGRAM});
  CHECK(full.code == 1);
  check_mentions(full.err, {"No space left"});
}

}  // namespace ablab::test
