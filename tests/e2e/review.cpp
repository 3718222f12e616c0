// `ablab review`, in a checkout of the demo.
#include <fmt/format.h>

#include "support/c_project.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

class DemoCheckout : public Sandbox {
public:
  DemoCheckout() { use_demo(); }

  Reply inside(Strings words) const {
    words.insert(words.begin(), ABLAB_PROGRAM);
    return run_program(words, "upstream");
  }

  /// The demo is slow, so its tests are short.
  Reply review(const Strings& more = {}) const {
    Strings words =
        split_words("review --format=json --set bench.tests=[tg2] --set measure.max_pairs=2");
    append(words, more);
    return inside(words);
  }

  void edit_kernel() const {
    edit("upstream/kernel.c", "output[row] = dot(", "output[row] = 0.0F + dot(");
    write("upstream/kernel.c",
          read("upstream/kernel.c") + "int never_called(void) { return 7; }\n");
  }
};

}  // namespace

TEST_CASE("review judges a checkout's edits and leaves nothing there", "[slow]") {
  const DemoCheckout box;
  const Reply clean = box.review();
  CHECK(clean.code == 1);
  check_mentions(clean.err,
                 {"no changes", "first build here", "compile both sides", "'ablab clean'"});
  CHECK_FALSE(fs::exists(box.path("cache/ablab/builds")));

  box.edit_kernel();
  box.git({"add", "kernel.c"});
  box.write("upstream/new.h", "#define SCALE 0.0F\n");
  box.edit("upstream/kernel.c", "0.0F + dot(", "SCALE + dot(");
  box.edit("upstream/kernel.c", "#include \"demo.h\"", "#include \"demo.h\"\n#include \"new.h\"");
  const std::string before = box.git({"status", "--porcelain", "--ignored"});
  const Reply reply = box.review();
  const Json result = reply.json();
  CHECK(box.git({"status", "--porcelain", "--ignored"}) == before);
  CHECK(reply.rows().at(0)["tier"] == demo_tiers().best);
  CHECK(reply.rows().at(0)["changed_share"] > 0);
  CHECK(result["changed_files"][0]["functions"][0]["name"] == "mat_vec");
  CHECK(result["survey"]["unreached"] == Json{"never_called"});
  CHECK(contains(result["survey"]["untested_tiers"], demo_tiers().plain));

  const std::string folder = result["path"];
  CHECK(is_inside(folder, box.path("home/.local/state/ablab")));
  CHECK(box.inside({"report", "last", "--format=json"}).json()["id"] == result["id"]);
  check_mentions(box.inside({"list"}).out, {"edits to kernel.c, new.h", "% " + demo_tiers().best});
  CHECK(box.inside({"list", "--workdir", ".", "--format=json"}).json().empty());

  const Reply resumed =
      box.review({"--resume", "--set", "measure.max_pairs=3", "--set", "measure.min_pairs=2"});
  CHECK(resumed.rows().at(0)["pairs"] == 3);
  CHECK(resumed.json()["survey"] == result["survey"]);
  const Json again = box.ablab({"plan", folder + "/experiment.yaml", "--format=json"}).json();
  CHECK(again["cells"].size() == reply.rows().size());
  CHECK(again["cells"][0]["model"] == reply.rows().at(0)["model"]);
}

TEST_CASE("review takes a commit where it was made and a branch where it left") {
  const DemoCheckout box;
  const std::string base = box.git({"rev-parse", "HEAD"});
  box.git({"checkout", "-q", "-b", "topic"});
  box.edit_kernel();
  const std::string commit = box.commit("Add nothing to every row");
  box.write("upstream/notes.txt", "x");
  const Strings fixed{"--model", "synthetic/tiny-q4_0", "--set", "tiers=" + demo_tiers().best};
  for (const Strings& change : {Strings{}, {"topic"}, {commit}}) {
    Strings words = change;
    append(words, fixed);
    const Json result = box.review(words).json();
    CHECK(result["arms"][0]["base"] == base);
    check_mentions(result["arms"][1]["diff"], {"+int never_called"});
  }
  CHECK(box.inside({"report", "last"}).out.starts_with("Add nothing to every row: "));
}

TEST_CASE("a dry review passes over a tier that declines and stores nothing", "[slow]") {
  const DemoCheckout box;
  box.edit("upstream/score.c", "  return (reported & needed) == needed ?",
           "  return __builtin_popcountl(needed) > 1 && (reported & needed) == needed ?");
  box.commit("Have the plainest module decline");
  box.edit_kernel();
  const Reply reply =
      box.inside({"review", "--dry-run", "--model=synthetic/tiny-q4_0", "--set",
                  fmt::format("tiers=[{}, {}]", demo_tiers().plain, demo_tiers().best)});
  INFO(reply.err);
  check_mentions(reply.out, {"cells:", "model: synthetic/tiny-q4_0", "tier: " + demo_tiers().best});
  CHECK_FALSE(has_text(reply.out, demo_tiers().plain));
  CHECK(box.inside({"list", "--format=json"}).json().empty());
}

TEST_CASE("review finds the one batch that loses and shows the sweep", "[alone][slow]") {
  const DemoCheckout box;
  box.edit("upstream/llama-bench.c", "run_tokens(kernel, settings->prompt);",
           "run_tokens(kernel, settings->prompt == 3 ? 12 : settings->prompt);");
  const Reply reply = box.inside(
      {"review", "--model=synthetic/tiny-q4_0", "--format=json", "--set", "measure.layouts=1"});
  INFO(reply.err);
  CHECK(reply.rows().at(0)["test"] == "pp3");
  CHECK(reply.rows()[0]["verdict"] == "worse");
  CHECK(reply.json()["survey"]["screened"].size() > 4);
  const auto report = [&](const std::string& format) {
    return box.inside({"report", "last", "--format", format}).out;
  };
  check_mentions(report("text"), {"prompt processing (pp3) is", "Change in t/s at batch", "[-7"});
  check_mentions(report("html"), {"var(--worse) 55%"});
  check_mentions(
      report("compare"),
      {"| Model | Test | t/s without | t/s with | Speedup | 95% range |", "| pp3 |", "| 0.2"});
}

TEST_CASE("naming a model and a test adds no CPU backend to a review") {
  const DemoCheckout box;
  box.edit_kernel();
  const std::vector<Json> rows = box.review({"--model=synthetic/tiny-q4_0"}).rows();
  REQUIRE(rows.size() == 1);
  CHECK(rows[0]["tier"] == demo_tiers().best);
}

TEST_CASE("review uses a standard set for a change that profiles cannot see", "[slow]") {
  const DemoCheckout box;
  box.edit("upstream/llama-bench.c", "usage: llama-bench", "Usage: llama-bench");
  const Reply reply = box.review({"--fail-on=benchmark-changed"});
  CHECK(reply.code == 4);
  check_mentions(reply.json()["survey"]["remark"], {"differs in data"});
  CHECK(reply.json()["summary"].get<std::string>().starts_with(
      "'with' changes the benchmark's own source"));
  check_mentions(box.inside({"report", "last"}).out,
                 {"the benchmark itself was edited", "a standard set"});
}

TEST_CASE("review takes the benchmark of another project after two dashes") {
  const CProject project("int main(void) { return puts(\"1\") < 0; }\n");
  project.edit("upstream/main.c", "\"1\"", "\"2\"");
  const Reply reply = project.run_program({ABLAB_PROGRAM, "review", "--format=json", "--set",
                                           "measure.max_pairs=3", "--", "{build}/bench", "--x"},
                                          "upstream");
  CHECK(reply.rows().at(0)["output"] == "differs");
  const Reply outside = project.ablab({"review"});
  CHECK(outside.code == 2);
  check_mentions(outside.err, {"name a change"});
}

}  // namespace ablab::test
