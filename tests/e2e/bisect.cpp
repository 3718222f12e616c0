// Bisections of a small C project whose program prints a rate that the history decides.
#include <fmt/format.h>

#include <set>

#include "support/subject.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

class Project : public Sandbox {
public:
  Project() {
    write("upstream/CMakeLists.txt", fmt::format(R"(
cmake_minimum_required(VERSION 3.20)
project(subject C)
option(FAST "" ON)
file(READ number.txt number)
file(APPEND "{}" "${{number}} ")
add_executable(bench main.c)
target_compile_definitions(bench PRIVATE FAST=$<BOOL:${{FAST}}>)
)",
                                                 path("configured").string()));
    write("upstream/main.c", R"(
#include <stdio.h>
#include <unistd.h>
#include "a.h"
#include "b.h"
#include "c.h"
#include "state.h"
#include "serial.h"
int main(void) {
  STATE;
  printf("serial %d rate=%f\n", SERIAL, 1000.0 * A * B * C * (FAST ? 1 : 0.5));
}
)");
    for (const char* name : {"a", "b", "c"}) {
      define(name, "1");
    }
    define("state", "");
    add("Start");
    write("e.yaml", R"(
upstream: {url: upstream}
bench: {kind: command, run: ["{build}/bench"], metrics: [{name: rate, regex: 'rate=(\S+)', better: higher}]}
measure: {timeout: 3s, max_pairs: 24}
)");
  }

  void define(const std::string& name, const std::string& value) const {
    std::string macro = name;
    std::ranges::transform(macro, macro.begin(), toupper);
    write(fmt::format("upstream/{}.h", name), fmt::format("#define {} {}\n", macro, value));
  }

  /// Commits what was written, with nothing else that is compiled.
  std::string add_as_is(const std::string& subject) {
    write("upstream/number.txt", std::to_string(ids.size()));
    return ids.emplace_back(commit(subject));
  }

  /// The same, in a program with other bytes.
  std::string add(const std::string& subject = "Work") {
    define("serial", std::to_string(ids.size()));
    return add_as_is(subject);
  }

  void add_some(size_t count) {
    for (size_t index = 0; index < count; ++index) {
      add();
    }
  }

  Strings words(const Strings& more = {}) const {
    Strings all{"bisect", "e.yaml", "--good", ids[0], "--bad", "main", "--format=json"};
    append(all, more);
    return all;
  }

  Reply bisect(const Strings& more = {}) const { return ablab(words(more)); }

  std::set<size_t> configured() const {
    std::set<size_t> numbers;
    for (const std::string& number : split_words(read("configured"))) {
      numbers.insert(std::stoul(number));
    }
    return numbers;
  }

  Strings ids;
};

}  // namespace

TEST_CASE("a bisection ends in an ordinary result with the culprit and the trail") {
  Project project;
  project.add_some(4);
  project.define("a", "0.9");
  const std::string culprit = project.add("Use <b>|tiles (#123)");
  project.add_some(3);
  const Reply reply = project.bisect();
  REQUIRE(reply.code == 0);
  const Json result = reply.json();
  CHECK(result["status"] == "found");
  CHECK(result["culprits"] == Strings{culprit});
  CHECK(result["findings"][0]["commits"][0]["pr"] == 123);
  CHECK(result["findings"][0]["share"].get<double>() == Approx(1));
  CHECK(result["findings"][0]["revert"] == "skipped");
  CHECK(result["arms"][0]["commit"] == project.ids[4]);
  CHECK(reply.rows().at(0)["delta"].get<double>() == Approx(-0.1));
  CHECK(project.configured().size() == 5);
  check_mentions(reply.err, {"8 suspects", "steps and", " left"});

  const std::string folder = result["path"];
  check_mentions(project.read(folder + "/report.md"),
                 {"Use \\<b\\>\\|tiles (\\#123)", "100% of the whole", "later half", "| worse |"});
  const Json stored = project.ablab({"report", result["id"], "--format=json"}).json();
  CHECK(stored["status"] == "complete");
  CHECK(stored["bisect"]["steps"] == result["steps"]);
  CHECK(project.ablab({"run", folder + "/experiment.yaml", "--fail-on=worse"}).code == 4);
}

TEST_CASE("two commits that each cost five percent are both found and reverted", "[slow]") {
  Project project;
  Strings culprits;
  for (const char* name : {"a", "b"}) {
    project.add();
    project.define(name, "0.95");
    culprits.push_back(project.commit("Slow down"));
    project.ids.push_back(culprits.back());
  }
  project.add();
  const Json result = project.bisect().json();
  CHECK(result["culprits"] == culprits);
  for (const Json& finding : result["findings"]) {
    CHECK(finding["share"].get<double>() == Approx(0.5));
    CHECK(finding["revert"] == "differs");
  }
}

TEST_CASE("ends that do not differ give none before another commit is built") {
  Project project;
  project.add_some(4);
  // The machine slows down for good after the sixth launch.
  project.write_script("slowing", R"(count=$(cat "$2" 2>/dev/null); echo $((count + 1)) > "$2"
"$1" > /dev/null; echo rate=$((count < 6 ? 1000 : 700)))");
  const Json result =
      project.bisect({"--set", "bench.run=[./slowing, '{build}/bench', '{experiment}/.count']"})
          .json();
  CHECK(result["status"] == "none");
  CHECK(result["culprits"].empty());
  CHECK(project.configured() == std::set<size_t>{0, 4});
}

TEST_CASE("commits that fail are skipped and give a range if they hide the culprit") {
  Project project;
  project.add();
  Strings hidden;
  project.define("a", "0.8");
  for (const char* fault : {"syntax error", "__builtin_trap()", "return 0", "pause()", ""}) {
    project.define("state", fault);
    hidden.push_back(project.add());
  }
  project.add();
  const Reply reply = project.bisect();
  CHECK(reply.code == 0);
  CHECK(reply.json()["status"] == "range");
  CHECK(reply.json()["culprits"] == hidden);
  check_mentions(reply.out,
                 {"building '", "killed by signal", "nothing in its output", "timed out"});
}

TEST_CASE("a timeout can be declared slow") {
  Project project;
  project.add_some(2);
  project.define("state", "pause()");
  const std::string culprit = project.add();
  project.add();
  const Reply refused = project.bisect();
  CHECK(refused.code == 1);
  check_mentions(refused.err, {"--timeout-is-slow"});
  const Json result = project.bisect({"--timeout-is-slow"}).json();
  CHECK(result["status"] == "found");
  CHECK(result["culprits"] == Strings{culprit});
}

TEST_CASE("commits that compile nothing are not built and identical code is not measured") {
  Project project;
  project.write("upstream/a.h", "#define A 1 // a comment\n");
  project.add_as_is("Comment");
  for (int note = 0; note < 5; ++note) {
    project.add_as_is("Document");
  }
  project.define("b", "1.25");
  const std::string culprit = project.add_as_is("Speed up");
  const Json result = project.bisect().json();
  CHECK(result["culprits"] == Strings{culprit});
  CHECK(result["followed"]["effect"] == "gain");
  CHECK(project.configured() == std::set<size_t>{0, 1, 6, 7});
  for (const Json& step : result["steps"]) {
    CHECK((step["launches"] == 0) == (step["kind"] == "split" || step["kind"] == "rest"));
  }
}

TEST_CASE("paths guide a bisection and never get an innocent commit blamed", "[slow]") {
  Project project;
  project.add_some(5);
  project.define("a", "0.9");
  const std::string culprit = project.add();
  project.define("b", "1.0");
  project.add();
  CHECK(project.bisect({"--paths", "./a.h"}).json()["culprits"] == Strings{culprit});
  CHECK(project.configured() == std::set<size_t>{0, 5, 6, 7});
  CHECK(project.bisect({"--paths", "b.h"}).json()["culprits"] == Strings{culprit});
  const Reply nowhere = project.bisect({"--paths", "src"});
  CHECK(nowhere.code == 2);
  check_mentions(nowhere.err, {"touches src"});
}

TEST_CASE("a merge that changes a default is the culprit and the option is named") {
  Project project;
  project.git({"checkout", "-q", "-b", "topic"});
  project.edit("upstream/CMakeLists.txt", "\"\" ON", "\"\" OFF");
  const std::string inside = project.commit("Turn it off");
  project.git({"checkout", "-q", "main"});
  const std::string beside = project.add();
  project.git({"merge", "-q", "--no-ff", "-m", "Merge pull request #9 from topic", "topic"});
  const std::string merge = project.git({"rev-parse", "HEAD"});
  const Reply reply = project.bisect();
  CHECK(reply.json()["culprits"] == Strings{merge});
  check_mentions(reply.warning("configuration-differs"), {"FAST is 'ON'"});
  const std::string folder = reply.json()["path"];
  check_mentions(project.read(folder + "/report.md"), {"It is a merge", "no kernel"});
  CHECK(project.ablab({"run", folder + "/experiment.yaml"}).code == 0);

  const Reply apart = project.ablab({"bisect", "e.yaml", "--good", inside, "--bad", beside});
  CHECK(apart.code == 2);
  check_mentions(apart.err, {"They part at " + project.ids[0].substr(0, 12)});
  CHECK(project.ablab({"bisect", "e.yaml", "--good", inside, "--bad", merge, "--format=json"})
            .json()["status"] == "none");
}

TEST_CASE("a killed bisection resumes with every step and sample") {
  Project project;
  project.add_some(2);
  project.define("a", "0.9");
  const std::string culprit = project.add();
  project.add();
  // The launch that shows which files it uses is traced, and is no sample.
  project.write_script("counted", R"sh(grep -q 'TracerPid:.0' /proc/$$/status || exec "$1"
echo >> "$2"
if (($(wc -l < "$2") == 24)); then kill -9 $PPID; exit; fi
exec "$1")sh");
  const Strings counted{"--set", "bench.run=[./counted, '{build}/bench', '{experiment}/.count']"};
  CHECK(project.bisect(counted).code == -1);
  Strings again = counted;
  again.emplace_back("--resume");
  const Json result = project.bisect(again).json();
  CHECK(result["culprits"] == Strings{culprit});
  size_t launches = 0;
  for (const Json& step : result["steps"]) {
    launches += step["launches"].get<size_t>();
  }
  for (const auto& [name, file] : files_below(project.path(project.last_result() + "/steps"), "")) {
    launches +=
        name.ends_with("inspections.log") ? search_all(read_file(file), R"(^\$ )").size() : 0;
  }
  // Only the pair that was under way is lost: it had one launch.
  CHECK(project.read(".count").size() == launches + 1);
  CHECK(project.bisect({"--resume"}).code == 3);
}

TEST_CASE("a bisection follows the tier that lost and names a changed benchmark default",
          "[slow]") {
  const Sandbox box;
  box.use_demo();

  const DemoTiers tiers = demo_tiers();
  // A known time in the place of the clock's.
  box.edit("upstream/llama-bench.c", "now_ns() - start)",
           "start * 0 + 1000000LL * (9 + k_attention))");
  box.edit("upstream/llama-bench.c", "enum {", "enum { k_attention = 0,");
  box.edit("upstream/llama-bench.c", R"(printf("\"samples_ns)",
           R"(printf("\"flash_attn\": %d, ", k_attention); printf("\"samples_ns)");
  const std::string start = box.commit("Fix the time");
  box.edit("upstream/CMakeLists.txt", "if(NOT GGML_CPU_ALL_VARIANTS)",
           "add_cpu_module(ggml-cpu-new)\nif(NOT GGML_CPU_ALL_VARIANTS)");
  box.commit("Add a tier");
  box.edit("upstream/llama-bench.c", "k_attention = 0", "k_attention = 1");
  const std::string culprit = box.commit("Change a default");
  box.write("e.yaml", fmt::format(R"(
upstream: {{url: upstream}}
change: {{apply: absent.patch}}
bench: {{model: synthetic/tiny-q4_0, tests: tg1, threads: 1}}
tiers: [{}, {}, new]
measure: {{schedule: launches, min_pairs: 2, max_pairs: 4, layouts: 1}}
)",
                                  tiers.plain, tiers.best));
  const Reply reply =
      box.ablab({"bisect", "e.yaml", "--good", start, "--bad", "main", "--format=json"});
  CHECK(reply.json()["culprits"] == Strings{culprit});
  CHECK(reply.rows().size() == 3);
  check_mentions(
      box.read(box.last_result() + "/report.md"),
      {"The cause may be a setting, and no kernel: llama-bench reports flash_attn as 0"});
}

TEST_CASE("a loss that was mended later is no culprit and does not hide the real one", "[slow]") {
  Project project;
  for (const char* rate : {"1", "1", "0.7", "0.7", "0.7", "1", "1", "0.9", "0.9"}) {
    project.define("a", rate);
    project.add();
  }
  const Json result = project.bisect().json();
  CHECK(result["culprits"] == Strings{project.ids[8]});
  check_mentions(project.read(project.last_result() + "/report.md"),
                 {"undone later", "moves it the other way"});
}

TEST_CASE("a hang that was mended is slow only if the slowness stays", "[slow]") {
  const bool stays = GENERATE(false, true);
  Project project;
  project.add();
  project.define("state", "pause()");
  project.add();
  project.define("state", "");
  project.define("a", stays ? "0.9" : "1");
  project.add();
  project.define("a", "0.9");
  project.add();
  const Reply reply = project.bisect({"--timeout-is-slow", "--set", "measure.timeout=1s"});
  CHECK(reply.json()["culprits"] == Strings{project.ids[stays ? 2 : 4]});
}

TEST_CASE("a commit that hangs now and then is not cleared and a passing crash is tried again") {
  Project project;
  project.add();
  project.define("state", "puts(\"flaky\")");
  const std::string culprit = project.add();
  project.add_some(2);
  project.write_script("flaky", R"script(echo >> "$2"; count=$(wc -l < "$2")
((count != 20)) || exit 1
if "$1" | grep -q flaky; then echo >> "$2.flaky"; (($(wc -l < "$2.flaky") % 5)) || sleep 60; fi
exec "$1")script");
  const Reply reply =
      project.bisect({"--timeout-is-slow", "--set",
                      "bench.run=[./flaky, '{build}/bench', '{experiment}/.count']"});
  CHECK(reply.json()["culprits"] == Strings{culprit});
}

TEST_CASE("a bisection's steps share its unpublished ends and its retraction") {
  Project project;
  project.define("a", "0.9");
  project.add();
  project.git({"clone", "-q", "--bare", ".", "../origin.git"});
  project.git({"remote", "add", "origin", "../origin.git"});
  project.add("Private");
  const Json result = project.bisect({"--allow-unpublished"}).json();
  CHECK(result["culprits"] == Strings{project.ids[1]});
  CHECK(result["reproducible"] == false);
  check_mentions(project.ablab({"audit", "--contains", "main"}).out, {"'bad end' was built with"});
  project.ablab({"retract", result["id"], "--reason", "a warm day"});
  check_mentions(project.ablab({"report", project.last_result() + "/steps/02"}).out,
                 {"a warm day"});
}

TEST_CASE("a commit whose build failed by chance is tried again on resuming") {
  const Subject subject;
  const std::string cmake = subject.read("upstream/CMakeLists.txt");
  subject.write("upstream/rate", "rate=50\n");
  const std::string slow = subject.put(
      "CMakeLists.txt", cmake + "file(READ " + subject.path("network").string() + " up)\n");
  subject.put("CMakeLists.txt", cmake);
  const Strings ends{"--good", subject.first, "--bad", "main"};
  CHECK(subject.call("bisect", ends).json()["status"] == "range");
  subject.write("network", "up");
  CHECK(subject.call("bisect", {"--good", subject.first, "--bad", "main", "--resume"})
            .json()["culprits"] == Json{slow});
}

TEST_CASE("a bisection across a renamed option says so") {
  const Subject subject;
  subject.write("upstream/rate", "rate=50\n");
  subject.put("CMakeLists.txt",
              subject.read("upstream/CMakeLists.txt") + "option(FAST \"\" OFF)\n");
  const Reply reply = subject.call(
      "bisect", {"--good", subject.first, "--bad", "main", "--set", "build.cmake.FAST=ON"});
  check_mentions(reply.warning("option-in-one-arm"), {"FAST does not exist"});
}

}  // namespace ablab::test
