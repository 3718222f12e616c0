// What was built, and what need not be built again.
#include <fmt/format.h>

#include "support/subject.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

/// A project whose program prints RATE, so that a stale build shows as a wrong figure.
class RateProject : public Sandbox {
public:
  RateProject() {
    write("upstream/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(subject C)
option(GRAPHS "" OFF)
set(SUBJECT_VERSION 1.0 CACHE STRING "")
execute_process(COMMAND git rev-parse HEAD WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
                OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE)
add_library(part SHARED part.c)
add_executable(bench main.c)
target_compile_definitions(part PRIVATE COMMIT="${commit}")
target_include_directories(bench PRIVATE first second)
target_compile_options(bench PRIVATE -g -funroll-loops)
target_link_libraries(bench part)
)");
    write("upstream/part.c", "const char* part(void) { return __FILE__ COMMIT; }\n");
    write("upstream/second/rate.h", "#ifndef RATE\n#define RATE 100\n#endif\n");
    write("upstream/main.c", R"(#include <stdio.h>
#include "rate.h"
const char* part(void);
int main(void) { printf("rate=%d %s\n", RATE, part()); }
)");
    commit("Start");
  }

  /// Commits what has been edited, and measures that commit against its parent.
  Reply measure_commit(const Strings& overrides = {}) const {
    commit("Change");
    return measure(overrides);
  }

  Reply measure(const Strings& overrides = {}) const {
    Strings words;
    for (const std::string& assignment : overrides) {
      append(words, {"--set", assignment});
    }
    return run_yaml(R"(
upstream: {url: upstream}
change: {revert: HEAD}
bench:
  kind: command
  run: ["{build}/bench"]
  metrics: [{name: rate, regex: 'rate=(\d+)', better: higher}]
measure: {max_pairs: 2}
)",
                    words);
  }
};

double baseline_of(const Reply& reply) {
  return reply.rows().at(0).at("baseline");
}

}  // namespace

TEST_CASE("twins are identical when the change compiles nothing") {
  RateProject subject;
  if (GENERATE(false, true)) {
    // The same without ccache.
    fs::create_directory(subject.path("bin"));
    for (const char* tool : {"cmake", "ninja", "cc", "as", "ld", "git", "ldd", "sh", "uname"}) {
      fs::create_symlink(find_program(tool).value(), subject.path("bin") / tool);
    }
    subject.environment["PATH"] = subject.path("bin").string();
  }
  subject.run_program({"git", "init", "-q"});
  subject.run_program({"git", "commit", "-q", "--allow-empty", "-m", "A repository around it all"});
  subject.write("upstream/README", "words");
  const Reply reply = subject.measure_commit({"predict={effect: gain}"});
  CHECK(reply.rows().at(0)["code"] == "identical");
  CHECK(reply.rows().at(0)["outcome"] == "refuted");
  CHECK(reply.json()["build_differences"].empty());
  CHECK_FALSE(search(reply.err, "(?s)this measures only noise.*measuring 1 case").empty());
}

TEST_CASE("a command that never reaches the builds is a control") {
  RateProject subject;
  subject.edit("upstream/second/rate.h", "100", "110");
  const Reply reply = subject.measure_commit({"bench.run=[echo, rate=1]"});
  CHECK(reply.rows().at(0)["code"] == "identical");
  check_mentions(reply.warning("all-controls"), {"{build}"});
}

TEST_CASE("a copied build that would load the original's library is refused") {
  RateProject subject;
  REQUIRE(subject
              .run_program({"sh", "-ec", R"(
cmake -S upstream -B build -G Ninja; ninja -C build; cp -r build old
sed -i 's/__FILE__/"new"/' upstream/part.c; ninja -C build)"})
              .code == 0);
  const Reply reply = subject.measure(
      {"change=null", "arms=[{name: a, prebuilt: old}, {name: b, prebuilt: build}]"});
  CHECK(reply.code == 3);
  check_mentions(reply.err, {"'a' has its own libpart.so", "LD_LIBRARY_PATH"});
}

TEST_CASE("every changed file is listed however many there are") {
  RateProject subject;
  REQUIRE(subject
              .run_program({"sh", "-ec", R"(
mkdir a b; for n in $(seq 45); do echo old >a/$n.txt; echo new >b/$n.txt; done
echo 'echo rate=1' | tee a/rate.sh >b/rate.sh)"})
              .code == 0);
  const Reply reply =
      subject.measure({"change=null", "arms=[{name: a, prebuilt: a}, {name: b, prebuilt: b}]",
                       "bench.run=[sh, '{build}/rate.sh']"});
  REQUIRE(reply.code == 0);
  CHECK(reply.json()["changed_files"].size() == 45);
}

TEST_CASE("nothing is compiled twice") {
  RateProject subject;
  subject.edit("upstream/second/rate.h", "100", "110");
  const Reply first = subject.measure_commit();
  check_mentions(first.err, {"compiled 2 sources and reused 0", "compiled 1 source and reused 1"});
  CHECK(first.rows().at(0)["delta"].get<double>() == Approx(0.1));
  CHECK(first.json()["changed_files"][0]["functions"][0]["name"] == "main");

  fs::remove_all(subject.path("worktrees"));
  const Reply again = subject.measure({"name=other"});
  check_mentions(again.err, {"'without' was built before", "'with' was built before"});
  CHECK_FALSE(has_text(again.err, "configuring"));
  CHECK(again.rows().at(0)["delta"] == first.rows().at(0)["delta"]);
}

TEST_CASE("a new header that hides another is not a stale hit") {
  RateProject subject;
  // ccache trusts its record of the headers only for files that are a moment old.
  subject.write("upstream/CMakeLists.txt",
                subject.read("upstream/CMakeLists.txt") + "execute_process(COMMAND sleep 2)\n");
  subject.write("upstream/first/unrelated.h", "");
  subject.commit("Configure slowly");
  subject.write("upstream/first/rate.h", "#define RATE 150\n");
  const Reply reply = subject.measure_commit();
  CHECK(reply.rows().at(0)["delta"].get<double>() == Approx(0.5));
  check_mentions(reply.err, {"compiled 1 source and reused 1"});
}

TEST_CASE("a change outside the tree is not a stale hit", "[slow]") {
  RateProject subject;
  subject.write("upstream/README", "words");
  CHECK(baseline_of(subject.measure_commit()) == Approx(100));

  {
    INFO("a product that was overwritten");
    subject.run_program(
        {"sh", "-c", "for f in cache/ablab/builds/*/build/bench; do cp /bin/true $f; done"});
    CHECK(baseline_of(subject.measure()) == Approx(100));
  }
  {
    INFO("the environment");
    subject.write("system.h", "#define RATE 7\n");
    subject.run_program({"touch", "-d", "2020-01-01", "system.h"});
    subject.environment["CFLAGS"] = "-include " + subject.path("system.h").string();
    CHECK(baseline_of(subject.measure()) == Approx(7));
  }
  {
    INFO("a system header that keeps its size and date");
    subject.write("system.h", "#define RATE 8\n");
    subject.run_program({"touch", "-d", "2020-01-01", "system.h"});
    CHECK(baseline_of(subject.measure()) == Approx(8));
    subject.environment.erase("CFLAGS");
  }
  for (const int rate : {7, 8}) {
    INFO("the compiler");
    subject.write_script("compiler", fmt::format("exec cc -DRATE={} \"$@\"", rate));
    CHECK(baseline_of(subject.measure({"build.cmake.CMAKE_C_COMPILER=" +
                                       subject.path("compiler").string()})) == Approx(rate));
  }
  subject.edit("upstream/second/rate.h", "#define RATE 100",
               "int rate(void);\n#define RATE rate()");
  subject.edit("upstream/CMakeLists.txt", "(bench part)",
               "(bench part -L" + subject.path().string() + " -lrate)");
  subject.commit("Ask a library");
  subject.write("upstream/README", "other words");
  subject.commit("Change");
  for (const int rate : {7, 8}) {
    INFO("a static library");
    subject.write("rate.c", fmt::format("int rate(void) {{ return {}; }}", rate));
    subject.run_program({"sh", "-c", "cc -c rate.c && ar r librate.a rate.o"});
    CHECK(baseline_of(subject.measure()) == Approx(rate));
  }
}

TEST_CASE("a default that differs is refused before compiling unless it is allowed") {
  RateProject subject;
  subject.edit("upstream/CMakeLists.txt", R"(GRAPHS "" OFF)", R"(GRAPHS "" ON)");
  subject.edit("upstream/CMakeLists.txt", "SUBJECT_VERSION 1.0", "SUBJECT_VERSION 1.1");
  const Reply refused = subject.measure_commit();
  CHECK(refused.code == 3);
  check_mentions(refused.err,
                 {"option GRAPHS is 'OFF' in 'without' and 'ON' in 'with'", "build.allow"});
  CHECK_FALSE(has_text(refused.err, "building"));
  CHECK_FALSE(has_text(refused.err, "SUBJECT_VERSION"));

  CHECK(subject.measure({"build.cmake.GRAPHS=yes"}).json()["build_differences"].empty());
  CHECK(subject.measure({"build.allow=GRAPHS"}).json()["build_differences"][0]["subject"] ==
        "option GRAPHS");
}

TEST_CASE("another compiler is refused unless an arm declares it") {
  RateProject subject;
  subject.write_script("compiler", "exec cc \"$@\"");
  const std::string compiler = subject.path("compiler").string();
  const Reply declared = subject.measure(
      {"change=null", "arms=[{name: a}, {name: b, cmake: {CMAKE_C_COMPILER: " + compiler + "}}]"});
  CHECK(declared.code == 0);
  check_mentions(declared.json()["build_differences"].dump(), {"CMAKE_C_COMPILER", "/compiler"});

  subject.edit("upstream/CMakeLists.txt", "project(",
               "set(CMAKE_C_COMPILER " + compiler + ")\nproject(");
  const Reply refused = subject.measure_commit();
  CHECK(refused.code == 3);
  check_mentions(refused.err, {"compiler CMAKE_C_COMPILER", compiler});
}

TEST_CASE("flags that follow from the change are shown and a new option is a warning") {
  RateProject subject;
  subject.edit("upstream/CMakeLists.txt", "-g -funroll-loops)", "-g)\noption(FRESH \"\" ON)");
  const Reply reply = subject.measure_commit();
  CHECK(reply.code == 0);
  CHECK(reply.json()["build_differences"] ==
        Json::parse(R"([{"arm": "with", "subject": "C compile flags of bench",
                         "baseline": "-funroll-loops", "value": ""}])"));
  check_mentions(reply.warning("option-in-one-arm"), {"FRESH=ON"});
  CHECK(subject.measure({"build.cmake.FRESH=OFF"}).code == 0);
}

TEST_CASE("an option that CMake ignores is refused every time") {
  RateProject subject;
  subject.write("upstream/README", "words");
  subject.commit("Change");
  for (int time = 0; time < 2; ++time) {
    const Reply reply = subject.measure({"build.cmake.GRAPS=ON"});
    CHECK(reply.code == 3);
    check_mentions(reply.err, {"ignored the option GRAPS", "Did you mean 'GRAPHS'?"});
  }
  CHECK(subject.measure({"build.targets=bnech"}).code == 2);
}

TEST_CASE("a compiler cache that caches nothing gives its reason") {
  RateProject subject;
  subject.write("upstream/README", "words");
  const Reply reply = subject.measure_commit({"build.cmake.CMAKE_C_FLAGS=-save-temps"});
  check_mentions(reply.warning("compiler-cache-unused"), {"unsupported compiler option"});
}

TEST_CASE("the cache keeps to its limit but keeps what the run needs") {
  RateProject subject;
  subject.environment["ABLAB_CACHE_LIMIT"] = "1K";
  for (const char* words : {"one", "two", "three"}) {
    subject.write("upstream/README", words);
    CHECK(subject.measure_commit().code == 0);
  }
  CHECK(std::distance(fs::directory_iterator(subject.path("cache/ablab/builds")), {}) == 2);
}

TEST_CASE("only the tiers that run are built and what is left out is said") {
  const Sandbox box;
  box.use_demo();
  box.write("upstream/CMakeLists.txt",
            box.read("upstream/CMakeLists.txt") + "add_library(ggml-vulkan MODULE half.c)\n");
  box.commit("Add a backend");
  box.edit("upstream/llama-bench.c", "run_tokens(kernel, 1);", "run_tokens(kernel, 2);");
  box.commit("Warm up for longer");
  const Reply reply = box.run_yaml(R"(
upstream: {url: upstream}
change: {revert: HEAD}
bench: {model: synthetic/tiny-q4_0, tests: tg1, threads: 1}
measure: {max_pairs: 2, schedule: launches}
predict: {effect: none}
tiers: )" + demo_tiers().plain);
  check_mentions(reply.warning("module-not-staged"), {"libggml-vulkan.so"});
  check_mentions(reply.warning("benchmark-changed"), {"llama-bench.c"});
  const std::string modules = box.run_program({"find", "cache", "-name", "libggml-cpu*.so"}).out;
  CHECK(split(modules, '\n').size() == 2);
  CHECK_FALSE(has_text(modules, demo_tiers().best));
}

TEST_CASE("matrix entries that write into the source folder each have their own") {
  const Subject subject;
  subject.put("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(subject NONE)
file(WRITE ${CMAKE_SOURCE_DIR}/generated "rate=${RATE}")
)");
  subject.describe("", "matrix: {RATE: [100, 200]}");
  subject.edit("e.yaml", "{source}/rate", "{source}/generated");
  for (int run = 0; run < 2; ++run) {
    const std::vector<Json> rows = subject.call("run").rows();
    CHECK(rows.at(0)["baseline"].get<double>() == Approx(100));
    CHECK(rows.at(1)["baseline"].get<double>() == Approx(200));
  }
}

}  // namespace ablab::test
