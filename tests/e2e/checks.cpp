#include <fmt/format.h>

#include "support/subject.hpp"
#include "support/test.hpp"

namespace ablab::test {

TEST_CASE("an unmet check makes the result invalid and withholds the win", "[slow]") {
  const Subject subject;
  const auto [check, problem] = GENERATE(table<std::string, std::string>(
      {{"run: [grep, '=1', '{source}/rate']", ""},
       {"run: [grep, '100', '{source}/rate']", "it fails in 'with' (exit status 1)"},
       {"run: [grep, '120', '{source}/rate'], expect: {with: pass, without: fail}", ""},
       {"run: ['true'], expect: {without: fail}", "proves nothing"},
       {"run: [sleep, '9'], expect: {without: fail}", "neither a pass nor a fail"},
       {"run: [wc, '{source}/code'], same_output: yes", ""},
       {"run: [cat, '{source}/rate'], same_output: yes", "output in 'with' differs"},
       {"run: ['true'], same_output: yes", "prints nothing"},
       {"run: [cat, '{source}/rate'], regex: '=(\\d+)', tolerance: 20 %", ""},
       {"run: [cat, '{source}/rate'], regex: '=(\\d+)', tolerance: 19", "100 in 'without' and 120"},
       {"run: [cat, '{source}/rate'], regex: '=(\\d+)'", "more than 0 apart"},
       {"run: [cat, '{source}/rate'], regex: '=(\\d+)', at_least: 101", "below 101"},
       {"run: [cat, '{source}/rate'], regex: 'PPL (\\d+)'", "finds no whole number"}}));
  subject.describe("", fmt::format("measure: {{timeout: 2s}}\nchecks: [{{name: c, {}}}]", check));
  const Reply reply = subject.call("run");
  INFO(check << "\n" << reply.err);
  CHECK(reply.code == (problem.empty() ? 0 : 3));
  CHECK(reply.json()["status"] == (problem.empty() ? "complete" : "invalid"));
  CHECK(reply.rows().at(0)["verdict"] == (problem.empty() ? "better" : "undecided"));
  check_mentions(reply.warning("check-failed"), {problem});
}

TEST_CASE("a guard is patched into a copy and each tier is checked with its own module") {
  const Sandbox box;
  box.use_demo();
  box.write("slow.patch", "--- /dev/null\n+++ b/fix.h\n@@ -0,0 +1 @@\n+#define FIXED\n");
  box.edit("upstream/half.c", "#include \"demo.h\"", "#include \"demo.h\"\n#include \"fix.h\"");
  box.write("guard.patch", box.git({"diff"}) + "\n");
  box.git({"checkout", "half.c"});
  const Reply reply = box.run_yaml(R"(
upstream: {url: upstream}
change: {apply: slow.patch}
bench: {model: synthetic/tiny-q4_0, tests: tg1, threads: 1}
measure: {max_pairs: 2, margin: 90%, schedule: launches}
checks:
  - {name: guard, apply: guard.patch, run: ["{build}/bin/llama-bench", --help], expect: {without: fail}}
  - {name: runs, per_tier: true, run: ["{build}/bin/llama-bench", -m, "{model}", -n, "1", -r, "1"]}
)");
  INFO(reply.err);
  REQUIRE(reply.code == 0);
  const Json checks = reply.json()["checks"];
  CHECK(checks[0]["runs"][0]["failure"] == "the patched copy does not build");
  CHECK(checks.size() == 1 + reply.rows().size());
  CHECK_FALSE(has_text(box.read("worktrees/e-with/half.c"), "fix.h"));
  check_mentions(box.read(box.last_result() + "/logs/checks.log"),
                 {"libggml-cpu-" + demo_tiers().plain, "libggml-cpu-" + demo_tiers().best});
}

TEST_CASE("a check whose program is missing is an error and no proof") {
  const Subject subject;
  subject.describe("", "checks: {run: [no-such-program], expect: {without: fail}}");
  const Reply reply = subject.call("run");
  CHECK(reply.code == 1);
  check_mentions(reply.err, {"there is no program no-such-program"});
}

TEST_CASE("a bisection skips a commit that fails a check") {
  const Subject subject;
  subject.write("upstream/rate", "rate=10\n");
  const std::string wrong = subject.put("code", "wrong\n");
  subject.write("upstream/rate", "rate=100\n");
  subject.put("code", forty_lines());
  const std::string culprit = subject.put("rate", "rate=80\n");
  subject.describe("", "checks: {run: [cat, '{source}/code'], same_output: true}");
  const Json result = subject.call("bisect", {"--good", subject.first, "--bad", "main"}).json();
  CHECK(result["culprits"] == Strings{culprit});
  CHECK(result["steps"][1]["faulty"] == wrong);
}

}  // namespace ablab::test
