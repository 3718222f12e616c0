// The main job and the commands around it, on the demo project.
#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

const std::string k_experiment = R"(
upstream: {url: upstream}
change: {apply: f16c.patch}
bench: {model: synthetic/tiny-q4_0, tests: tg2, threads: 1}
measure: {max_pairs: 2, margin: 50%, schedule: launches}
)";

}  // namespace

TEST_CASE("the demo builds twins and measures every tier", "[alone]") {
  const Sandbox box;
  const Reply reply = box.ablab(
      {"demo", "--format=json", "--set", "measure={max_pairs: 6, schedule: turns, margin: 50%}"});
  REQUIRE(reply.code == 0);
  const Json result = reply.json();
  CHECK(result["status"] == "complete");
  CHECK(result["arms"][0]["tree"] != result["arms"][1]["tree"]);

  const Json control = reply.row(demo_tiers().plain);
  CHECK(control["code"] == "identical");
  CHECK(control["prediction"] == "none");
  CHECK(control["schedule"] == "lockstep");
  CHECK(control["pairs"] == 6);
  CHECK(control["value"].get<double>() ==
        Approx(control["baseline"].get<double>() * (1 + control["delta"].get<double>())));
  if (kernel().architecture == "x86_64") {
    CHECK(reply.row("haswell")["code"] == "changed");
    CHECK(reply.row("haswell")["prediction"] == "gain");
    CHECK(result["changed_files"][0]["functions"][0]["name"] == "mat_vec");
  }

  const std::string folder = result["path"];
  CHECK(Json::parse(box.read(folder + "/result.json")) == result);
  CHECK(box.ablab({"report", result["id"], "--format=json"}).json() == result);
  CHECK(box.ablab({"report", folder, "--format=markdown"}).out == box.read(folder + "/report.md"));
  check_mentions(box.read(folder + "/report.md"),
                 {"tiny-q4_0 model with random weights", "_mm256_cvtph_ps"});
  check_mentions(box.ablab({"report", "last", "--verbose"}).out, {"A pair is", "mat_vec"});
  check_mentions(box.read(folder + "/change.patch"), {"+  return _mm256_cvtph_ps("});
  check_mentions(box.read(folder + "/logs/run.log"), {"+  return _mm256_cvtph_ps("});
  check_mentions(box.ablab({"list"}).out, {result["id"], "complete"});
  CHECK_FALSE(has_text(reply.err, "\r"));
}

TEST_CASE("a copied result runs again on the same commits after the branch has moved", "[slow]") {
  const Sandbox box;
  box.use_demo();
  const Json first = box.run_yaml(k_experiment).json();
  box.write("upstream/later.txt", "later");
  box.commit("Move on");
  fs::remove(box.path("f16c.patch"));
  fs::copy(box.path(first["path"]), box.path("copy, é"), fs::copy_options::recursive);

  const Json second =
      box.ablab({"run", "copy, é/experiment.yaml", "--format=json", "--workdir", "é x"}).json();
  CHECK(second["arms"] == first["arms"]);
  CHECK(box.ablab({"report", "copy, é", "--format=json"}).json()["rows"] == first["rows"]);
  CHECK(box.ablab({"report", "copy, é", second["path"], "--format=json"}).json().size() == 2);
}

TEST_CASE("what lies around cannot replace the staged module") {
  Sandbox box;
  box.use_demo();
  box.write("broken.c",
            "#include <stdlib.h>\n__attribute__((constructor)) void f(void) { abort(); }");
  REQUIRE(
      box.run_program({"cc", "-shared", "-fPIC", "broken.c", "-o", "libggml-cpu-best.so"}).code ==
      0);
  fs::copy(box.path("libggml-cpu-best.so"), box.path("libggml-base.so"));
  box.environment["GGML_BACKEND_PATH"] = box.path("libggml-cpu-best.so").string();
  box.environment["LD_LIBRARY_PATH"] = box.path().string();
  const Reply reply = box.run_yaml(k_experiment, {"--set", "tiers=" + demo_tiers().plain});
  CHECK(reply.code == 0);
  CHECK(reply.rows().size() == 1);
  check_mentions(box.read(box.last_result() + "/logs/launches.log"),
                 {"/libggml-cpu-" + demo_tiers().plain + ".so"});
}

TEST_CASE("a launch that loads a foreign module is refused") {
  const Sandbox box;
  box.use_demo();
  box.write("foreign.c", "int ggml_backend_score(void) { return 99; } void mat_vec(void) {}");
  REQUIRE(box.run_program({"cc", "-shared", "-fPIC", "foreign.c", "-o", "libggml-cpu-x.so"}).code ==
          0);
  box.edit("upstream/backend.c", "./libggml-cpu*.so", box.path("libggml-cpu-x.so").string());
  box.commit("Search elsewhere too");
  const Reply reply = box.run_yaml(k_experiment);
  CHECK(reply.code == 3);
  check_mentions(reply.err, {"libggml-cpu-x.so", "not staged"});
}

TEST_CASE("a module that declines is listed and one that lacks a library is an error") {
  const Sandbox box;
  box.use_demo();
  box.edit("upstream/score.c", "int ggml_backend_score(void) {",
           "int ggml_backend_score(void) {\n#ifdef GGML_FUTURE\nreturn 0;\n#endif");
  box.write("upstream/CMakeLists.txt",
            box.read("upstream/CMakeLists.txt") + "add_cpu_module(ggml-cpu-future FUTURE)\n");
  box.commit("Add a tier");
  const Reply reply =
      box.run_yaml(k_experiment, {"--set", "tiers=[future, " + demo_tiers().plain + "]"});
  CHECK(reply.rows().size() == 1);
  CHECK(reply.json()["tiers"][0]["features"] == Json{"FUTURE"});
  check_mentions(reply.json()["tiers"][0]["skipped"], {"not supported here"});

  box.write("upstream/CMakeLists.txt", box.read("upstream/CMakeLists.txt") + R"(
add_library(gone SHARED half.c)
target_link_libraries(ggml-cpu-future PRIVATE -Wl,--no-as-needed gone)
add_custom_command(TARGET ggml-cpu-future POST_BUILD COMMAND rm $<TARGET_FILE:gone>)
)");
  box.commit("Lose a library");
  const Reply broken = box.run_yaml(k_experiment, {"--set", "tiers=future"});
  CHECK(broken.code == 1);
  check_mentions(broken.err, {"libggml-cpu-future.so", "libgone.so"});
}

TEST_CASE("a tree without variant modules has one tier") {
  const Sandbox box;
  box.use_demo();
  box.edit("upstream/CMakeLists.txt", "GGML_CPU_ALL_VARIANTS", "SOME_OTHER_OPTION");
  box.commit("Drop the variants");
  const Reply reply = box.run_yaml(k_experiment, {"--set", "bench.tests=[pp2, pp2+tg1]"});
  REQUIRE(reply.rows().size() == 2);
  CHECK(reply.rows()[1]["tier"] == "default");
  CHECK(reply.rows()[1]["test"] == "pp2+tg1");
}

TEST_CASE("a failed build or launch shows the step and the command and the output and the log") {
  const Sandbox box;
  box.use_demo();
  const Reply argument = box.run_yaml(k_experiment, {"--set", "bench.args=[--nonsense]"});
  CHECK(argument.code == 1);
  check_mentions(argument.err,
                 {"starting 'without' failed: invalid parameter", "--nonsense", "log: "});

  box.edit("upstream/half.c", "float half_table", "#error out of order\nfloat half_table");
  box.commit("Break it");
  const Reply reply = box.run_yaml(k_experiment);
  CHECK(reply.code == 1);
  check_mentions(reply.err, {"building 'without' failed", "command: ", "ninja", "out of order"});
  check_mentions(read_file(search(reply.err, "log: (.*)").at(1)), {"out of order"});
}

TEST_CASE("init writes a file that plan accepts and plan compiles nothing") {
  const Sandbox box;
  box.use_demo();
  const Strings init{"init", "sub/x.yaml", "--url", "upstream", "--apply", "f16c.patch"};
  REQUIRE(box.ablab(init).code == 0);
  CHECK(box.ablab(init).code == 2);
  const Reply plan = box.ablab({"plan", "sub/x.yaml"});
  CHECK(plan.code == 0);
  check_mentions(plan.out,
                 {"apply f16c.patch", demo_tiers().best, "tg128", "sources to compile", "20 min"});
  CHECK(box.run_program(
               {"find", ".", "-name", "*.so", "-o", "-name", "*.gguf", "-o", "-name", "results"})
            .out.empty());

  const Reply misspelt =
      box.ablab({"plan", "sub/x.yaml", "--set", "tiers=" + demo_tiers().best + "x"});
  CHECK(misspelt.code == 2);
  check_mentions(misspelt.err, {"Did you mean '" + demo_tiers().best + "'?"});
}

TEST_CASE("bad input exits with 2 before anything is made") {
  const Sandbox box;
  box.use_demo();
  const Reply reply = box.run_yaml(k_experiment + "teirs: [a]\n");
  CHECK(reply.code == 2);
  CHECK(reply.out.empty());
  check_mentions(reply.err, {"e.yaml:6", "Did you mean 'tiers'?"});
  for (const Strings& words : std::vector<Strings>{{},
                                                   {"rnu"},
                                                   {"run"},
                                                   {"run", "absent.yaml"},
                                                   {"report", "absent"},
                                                   {"init"},
                                                   {"demo", "--format=xml"},
                                                   {"demo", "--fail-on=slow"},
                                                   {"clean", "results"}}) {
    CAPTURE(words);
    CHECK(box.ablab(words).code == 2);
  }
  CHECK_FALSE(fs::exists(box.path("cache")));
  CHECK_FALSE(fs::exists(box.path("results")));
}

TEST_CASE("clean frees what ablab made and nothing else", "[slow]") {
  const Sandbox box;
  box.use_demo();
  REQUIRE(box.run_yaml(k_experiment).code == 0);
  box.write("worktrees/mine/notes", "keep");
  check_mentions(box.ablab({"clean", "--dry-run"}).out, {"Would free", "models", "20.0 GiB"});
  CHECK(fs::exists(box.path("worktrees/e-with")));

  CHECK(box.ablab({"clean"}).code == 0);
  CHECK_FALSE(fs::exists(box.path("worktrees/e-with")));
  CHECK(disk_usage(box.path("cache")) == 0);
  CHECK(box.read("worktrees/mine/notes") == "keep");
  CHECK(box.ablab({"report", box.last_result()}).code == 0);
  CHECK(box.run_yaml(k_experiment).code == 0);

  box.write("results/20260101-120000-mine/notes", "keep");
  REQUIRE(box.ablab({"compare", "true", "true", "--set", "measure.max_pairs=2"}).code == 0);
  const Reply asked = box.ablab({"clean", "--all"});
  CHECK(asked.code == 2);
  check_mentions(asked.out + asked.err, {"state/ablab/results", "--yes"});
  CHECK(box.ablab({"list", "--format", "json"}).json().size() == 3);
  CHECK(box.ablab({"clean", "--all", "--yes"}).code == 0);
  CHECK(split_words(box.run_program(split_words("find . -name ablab -o -name run.json")).out)
            .empty());
  CHECK(box.read("results/20260101-120000-mine/notes") == "keep");
}

TEST_CASE("doctor reports tools and the precision of both schedules", "[alone][slow]") {
  const Sandbox box;
  const Reply reply = box.ablab({"doctor", "--seconds=1", "--format=json"});
  CHECK(reply.code == 0);
  const Json diagnosis = reply.json();
  check_mentions(diagnosis["tools"].dump(), {"cmake version"});
  CHECK(diagnosis["schedules"][1]["schedule"] == "turns");
  CHECK(diagnosis["schedules"][0]["minute_precision"] > 0);
  CHECK(diagnosis["schedules"][1]["minute_precision"] > 0);
}

}  // namespace ablab::test
