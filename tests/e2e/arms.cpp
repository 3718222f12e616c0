// Matrices, axes, and the kinds of output and upstream that a command can have.
#include <fmt/format.h>

#include "support/subject.hpp"
#include "support/test.hpp"

namespace ablab::test {

TEST_CASE("a matrix shows an effect that exists under one compiler alone", "[slow]") {
  const Sandbox box;
  box.write("upstream/CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_executable(bench main.c)\n");
  box.write("upstream/main.c",
            "#include <stdio.h>\nint main(void) {\nint rate = 100;\nprintf(\"%d\", rate);\n}\n");
  box.commit("Start");
  box.edit("upstream/main.c", "printf(", "#ifdef __clang__\nrate = 50;\n#endif\nprintf(");
  box.commit("Change");
  box.write("e.yaml", R"(
upstream: {url: upstream}
change: {revert: HEAD}
matrix: [{name: gcc}, {name: clang, cmake: {CMAKE_C_COMPILER: clang}}]
bench: {kind: command, run: ["{build}/bench"], metrics: {name: rate, regex: '(\d+)', better: higher}}
predict: [{effect: none}, {params: {matrix: clang}, effect: loss}]
measure: {layouts: 1}
)");
  const Reply reply = box.ablab({"run", "e.yaml", "--format=json"});
  REQUIRE(reply.rows().size() == 2);
  CHECK(reply.rows()[0]["control"] == true);
  CHECK(reply.rows()[1]["params"]["matrix"] == "clang");
  CHECK(reply.rows()[1]["outcome"] == "confirmed");
  CHECK(reply.warning("prediction-unused").empty());
  CHECK(reply.warning("option-in-one-arm").empty());
  check_mentions(reply.json()["summary"], {"Worse in bench (clang) (-50.0%)", "GNU", "Clang"});
  const Json again =
      box.ablab({"run", box.last_result() + "/experiment.yaml", "--format=json"}).rows();
  for (const Json& difference : Json::diff(reply.rows(), again)) {
    // Only the CPU times are really measured here.
    CHECK_FALSE(search(difference["path"].get<std::string>(), "(user|system)_s$").empty());
  }
  const Json search =
      box.ablab({"bisect", "e.yaml", "--good=HEAD~", "--bad=HEAD", "--format=json"}).json();
  CHECK(search["status"] == "found");
  CHECK(search["followed"]["row"] == "bench (clang)");
}

TEST_CASE("any llama-bench parameter can be an axis") {
  const Sandbox box;
  box.write_script("a/llama-bench",
                   fmt::format("echo \"$*\" >> '{}'\nexec '{}' \"$@\"", box.path("calls").string(),
                               box.path("b/llama-bench").string()));
  box.fake_bench("b", "");
  const Reply reply = box.run_yaml(R"(
arms: [{name: a, prebuilt: a}, {name: b, prebuilt: b}]
bench: {model: synthetic/tiny-q4_0, tests: pp8, threads: 1, args: -ub 1, params: {ub: [64, 128], cpu_strict: 1, fa: [on]}}
measure: {max_pairs: 2}
)");
  REQUIRE(reply.rows().size() == 2);
  CHECK(reply.rows()[1]["params"] ==
        Json{{"threads", 1}, {"ub", 128}, {"cpu_strict", 1}, {"fa", "on"}});
  check_mentions(box.read("calls"), {"-n 0 --cpu-strict 1 -fa 1 -ub 64\n", "-fa 1 -ub 128\n"});
}

TEST_CASE("a static build is compared with a module build and a command can have tiers", "[slow]") {
  const Sandbox box;
  box.use_demo();
  const Reply mixed = box.run_yaml(R"(
upstream: {url: upstream}
arms: [{name: modules}, {name: single, cmake: {GGML_CPU_ALL_VARIANTS: OFF}}]
bench: {model: synthetic/tiny-q4_0, tests: tg1, threads: 1}
measure: {max_pairs: 2, schedule: launches, layouts: 1}
tiers: )" + demo_tiers().best);
  CHECK(mixed.row(demo_tiers().best)["code"] == "changed");
  check_mentions(mixed.json()["build_differences"].dump(), {"option GGML_CPU_ALL_VARIANTS"});

  fs::copy(box.path("cache/ablab/models/tiny-q4_0-v3/tiny-q4_0.gguf"), box.path("m.gguf"));
  const Reply tiered = box.run_yaml(R"(
upstream: {url: upstream}
change: {apply: f16c.patch}
bench:
  kind: command
  run: ["{build}/bin/llama-bench", -m, "{experiment}/m.gguf", -n, "{tokens}", -r, "1"]
  params: {tokens: 1}
  metrics: {name: time, json: "0.samples_ns[0]", better: lower}
tiers: all
measure: {max_pairs: 2, margin: 90%, layouts: 1}
)");
  INFO(tiered.err);
  CHECK(tiered.row(demo_tiers().plain)["control"] == true);
  CHECK(tiered.row(demo_tiers().best)["baseline"] > 1000);
  check_mentions(box.read(box.last_result() + "/logs/launches.log"),
                 {"libggml-cpu-" + demo_tiers().plain, "libggml-cpu-" + demo_tiers().best});
}

TEST_CASE("a real Google Benchmark program gives a row for each common case") {
  const Sandbox box;
  box.write(
      "upstream/CMakeLists.txt",
      "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)\nfind_package(benchmark REQUIRED)\n"
      "add_executable(bench main.cpp)\ntarget_link_libraries(bench benchmark::benchmark_main)\n");
  const std::string program = R"(#include <benchmark/benchmark.h>
void work(benchmark::State& state) { for (auto _ : state) state.SetIterationTime(0.002); }
BENCHMARK(work)->UseManualTime()->Iterations(2)->Repetitions(2)->Unit(benchmark::kMillisecond);
)";
  box.write("upstream/main.cpp", program);
  box.commit("Start");
  box.write("upstream/main.cpp",
            replace_all(program, "0.002", "0.001") + "BENCHMARK(work)->Iterations(1);\n");
  box.commit("Halve it");
  const Reply reply = box.run_yaml(R"(
upstream: {url: upstream}
change: {revert: HEAD}
bench: {kind: command, run: ["{build}/bench"], metrics: google-benchmark}
measure: {layouts: 1}
)");
  REQUIRE(reply.rows().size() == 1);
  CHECK(reply.rows()[0]["baseline"].get<double>() == Approx(2e6));
  CHECK(reply.rows()[0]["delta"].get<double>() == Approx(-0.5));
  CHECK(reply.rows()[0]["verdict"] == "better");
  check_mentions(reply.warning("case-in-one-arm"), {"work/iterations:1"});
}

TEST_CASE("test-backend-ops gives a row for each case and an empty run is an error") {
  const Sandbox box;
  box.write_script("a/ops", R"x(echo "Backend 1/1: CPU"
[[ $1 ]] || exit 0
printf '  MUL_MAT(type_a=q4_0,m=4096,bs=[1,1]):      852 runs - %s us/run - 117.44 MFLOP/run - \033[1;34m 9 GFLOPS\033[0m\n' $1
echo "  ADD(type=f16): not supported")x");
  const std::string experiment = R"(
arms: [{name: a, prebuilt: a, args: "1200.50"}, {name: b, prebuilt: a, args: "2401.00"}]
bench: {kind: command, run: ["{build}/ops"], metrics: test-backend-ops}
)";
  const Json row = box.run_yaml(experiment).rows().at(0);
  CHECK(row["metric"] == "MUL_MAT(type_a=q4_0,m=4096,bs=[1,1])");
  CHECK(row["delta"].get<double>() == Approx(1));
  check_mentions(box.run_yaml(experiment, {"--set", "arms.1.args=null"}).err,
                 {"timed no case", "-b CPU"});
}

TEST_CASE("a submodule's files are built and a change to it is measured") {
  const Subject subject;
  fs::rename(subject.path("upstream"), subject.path("kernels"));
  subject.write("upstream/CMakeLists.txt", subject.read("kernels/CMakeLists.txt"));
  subject.commit("Start");
  subject.git(
      {"-c", "protocol.file.allow=always", "submodule", "add", "-q", "../kernels", "deps/k"});
  subject.commit("Add the kernels");
  subject.write("kernels/rate", "rate=150\n");
  subject.git({"-C", "../kernels", "commit", "-qam", "Speed up"});
  subject.git({"-C", "deps/k", "-c", "protocol.file.allow=always", "pull", "-q"});
  subject.commit("Update the kernels");
  subject.edit("e.yaml", "{source}/rate", "{source}/deps/k/rate");
  for (const std::string& url :
       Strings{"upstream", "file://" + subject.path("upstream").string()}) {
    const Reply reply =
        subject.call("run", {"--set", "change={revert: HEAD}", "--set", "upstream.url=" + url});
    CHECK(reply.rows().at(0)["delta"].get<double>() == Approx(0.5));
    check_mentions(reply.json()["arms"][1]["diff"], {"+rate=150"});
  }
  subject.write("faster.patch",
                "--- a/deps/k/rate\n+++ b/deps/k/rate\n@@ -1 +1 @@\n-rate=150\n+rate=300\n");
  CHECK(subject.call("run").rows().at(0)["delta"].get<double>() == Approx(1));

  subject.write("other.patch", "--- /dev/null\n+++ b/other\n@@ -0,0 +1 @@\n+x\n");
  CHECK(
      subject
          .call("plan", {"--set", "change={revert: HEAD}", "--set", "upstream.patches=other.patch"})
          .code == 0);
  subject.write("upstream/deps/k/rate", "rate=1\n");
  const Reply edited = subject.call("plan", {"--allow-unpublished"});
  CHECK(edited.code == 3);
  check_mentions(edited.err, {"the submodule deps/k is edited"});
}

TEST_CASE("shallow and partial clones work and are not written to") {
  const Subject subject;
  subject.put("other", "x");
  subject.put("rate", "rate=110\n");
  subject.put("rate", "rate=220\n");
  subject.git({"config", "uploadpack.allowFilter", "true"});
  subject.git({"config", "uploadpack.allowAnySHA1InWant", "true"});
  const std::string option = GENERATE("--depth=2", "--filter=blob:none", "--filter=tree:0");
  subject.git({"clone", "-q", option, "file://" + subject.path("upstream").string(), "../clone"});
  const auto listing = [&] {
    return subject.run_program({"find", "clone", "-printf", "%p %s\n"}).out;
  };
  const std::string before = listing();
  for (const char* change : {"HEAD", "HEAD~..HEAD"}) {
    const Reply reply = subject.call("run", {"--set", fmt::format("change={{revert: {}}}", change),
                                             "--set", "upstream.url=clone"});
    CHECK(reply.rows().at(0)["delta"].get<double>() == Approx(1));
  }
  CHECK(listing() == before);
}

}  // namespace ablab::test
