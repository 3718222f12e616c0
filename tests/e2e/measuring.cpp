// Known effects and faults, injected by scripted benchmarks.
#include <fmt/format.h>

#include <csignal>

#include "stats/summary.hpp"
#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

const std::string k_scripted = R"(
arms: [{name: a, prebuilt: a}, {name: b, prebuilt: b}]
bench: {model: synthetic/tiny-q4_0, tests: pp100, threads: 1}
measure: {max_pairs: 12}
)";

Reply run_scripts(const Sandbox& box, const std::string& a, const std::string& b,
                  const Strings& words = {}) {
  box.fake_bench("a", a);
  box.fake_bench("b", b);
  return box.run_yaml(k_scripted, words);
}

std::string workloads(const Sandbox& box, const std::string& a, const std::string& b,
                      const std::string& measure) {
  fs::create_directories(box.path("bin"));
  fs::copy(ABLAB_WORKLOAD, box.path("bin/workload"), fs::copy_options::skip_existing);
  return fmt::format(R"(
arms: [{{name: a, prebuilt: bin, args: {}}}, {{name: b, prebuilt: bin, args: {}}}]
bench: {{kind: command, run: ["{{build}}/workload"]}}
measure: {{{}}}
)",
                     a, b, measure);
}

size_t stored_pairs(const Sandbox& box) {
  return split(try_read_file(box.path(box.last_result()) / "samples.jsonl").value_or(""), '\n')
      .size();
}

/// Sends the signal to an `ablab run e.yaml` once it has stored some pairs.
ProcessResult signal_a_run(const Sandbox& box, int signal) {
  Child ablab(box.command({"sh", "-c", R"(echo $$ > pid; exec "$0" run e.yaml)", ABLAB_PROGRAM}),
              {});
  REQUIRE(eventually([&] { return stored_pairs(box) >= 5; }));
  REQUIRE(
      eventually([&] { return processes_with(box.path("bin/workload").string()).size() >= 2; }));
  kill(std::stoi(box.read("pid")), signal);
  while (ablab.poll(k_no_timeout)) {
  }
  return ablab.finish();
}

}  // namespace

TEST_CASE("a known effect is read exactly and gates a job") {
  const Sandbox box;
  const Reply reply =
      run_scripts(box, "echo 'a {banner}'", "ns=125000000",
                  {"--set", "predict={effect: gain}", "--fail-on", "undecided,worse"});
  CHECK(reply.code == 4);
  const Json row = reply.rows().at(0);
  CHECK(row["baseline"].get<double>() == Approx(1000));
  CHECK(row["delta"].get<double>() == Approx(-0.2));
  CHECK(row["verdict"] == "worse");
  CHECK(row["outcome"] == "refuted");
  CHECK(row["pairs"] == 6);
  check_mentions(row["schedule_reason"], {"loads no libllama.so"});
  CHECK(box.ablab({"report", box.last_result(), "--fail-on=undecided"}).code == 0);
  CHECK(box.ablab({"report", box.last_result(), "--fail-on=refuted"}).code == 4);
}

TEST_CASE("a machine that slows with every launch gives no winner") {
  const Sandbox box;
  const std::string drift = "for ((i = 0; i < count; i++)); do ns=$((ns * 101 / 100)); done";
  const Reply reply = run_scripts(box, drift, drift, {"--set", "measure.margin=0.1%"});
  CHECK(reply.code == 0);
  CHECK(reply.rows().at(0)["delta"].get<double>() == Approx(0).margin(1e-6));
}

TEST_CASE("each launch runs one cell") {
  const Sandbox box;
  const std::string log = fmt::format("echo $tokens >> '{}'", box.path("log").string());
  const Reply reply = run_scripts(box, log, log, {"--set", "bench.tests=[pp1, pp2]"});
  CHECK(reply.rows().at(1)["verdict"] == "same");
  // The cells go round in step, a pair at a time.
  const Strings launches = split(box.read("log"), '\n');
  REQUIRE(launches.size() == 28);
  for (size_t round = 0; round < 28; round += 4) {
    CHECK(launches[round] == launches[round + 1]);
    CHECK(launches[round] != launches[round + 2]);
  }
}

TEST_CASE("cold starts are discarded and reported") {
  const Sandbox box;
  SECTION("a first launch") {
    const Reply reply = run_scripts(box, "", "((count < 2)) && ns=$((ns * 400))");
    CHECK(reply.rows().at(0)["verdict"] == "same");
    check_mentions(reply.warning("cold-start"), {"'b'", "400.0×"});
  }
  SECTION("the first sample of every launch") {
    const Reply reply = run_scripts(box, "", "first_ns=$((ns * 5))");
    CHECK(reply.rows().at(0)["verdict"] == "same");
    check_mentions(reply.warning("cold-start"), {"5.0×"});
  }
}

TEST_CASE("an arm that skips work does not win") {
  const Sandbox box;
  const Reply reply = run_scripts(box, "", "tokens=50; ns=10000000");
  CHECK(reply.code == 3);
  CHECK(reply.json()["status"] == "invalid");
  CHECK(reply.rows().at(0)["verdict"] == "undecided");
  check_mentions(reply.warning("work-differs"), {"100 prompt", "50 prompt"});
}

TEST_CASE("a control that moves ends with exit code 3") {
  const Sandbox box;
  const std::string by_place = "[[ $0 == */b/llama-bench ]] && ns=50000000";
  const Reply reply = run_scripts(box, by_place, by_place);
  CHECK(reply.code == 3);
  CHECK(reply.json()["status"] == "invalid");
  CHECK(reply.rows().at(0)["control"] == true);
}

TEST_CASE("a default that differs in the output is named") {
  const Sandbox box;
  const Reply reply =
      run_scripts(box, R"(extra='"flash_attn": false, "use_mmap": true, "build_commit": "a",')",
                  R"(extra='"flash_attn": -1, "load_mode": "mmap", "build_commit": "b",')");
  CHECK(split(reply.warning("setting-differs"), '\n').size() == 1);
  check_mentions(reply.warning("setting-differs"), {"flash_attn as 0 in 'a' and -1 in 'b'"});
}

TEST_CASE("a failed launch is never a sample and earlier samples are kept") {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"echo '[]'; exit", "no result rows"},
      {R"(echo '[{"n_prompt": 1'; exit)", "middle of a record"},
      {"echo last words >&2; kill -SEGV $$", "last words"},
      {"sleep 100", "timed out"}};
  for (const auto& [fault, cause] : faults) {
    const Sandbox box;
    const Reply reply = run_scripts(
        box, "", "if ((count >= 6)); then " + fault + "; fi",
        {"--set", has_text(fault, "sleep") ? "measure.timeout=2s" : "measure.timeout=1h"});
    CHECK(reply.code == 1);
    check_mentions(reply.err,
                   {"launching 'b' for pp100 failed", cause, "command: ", "launches.log"});
    CHECK(reply.json()["status"] == "partial");
    check_mentions(reply.warning("launch-failed"), {"launching 'b'"});
    CHECK(reply.rows().at(0)["pairs"] == 2);
  }
}

TEST_CASE("a command gets its words as they are, and a minimal environment if it asks") {
  Sandbox box;
  box.environment["GITHUB_TOKEN"] = "secret";
  box.write_script("bench", fmt::format(R"(printf '%s\n' "$1" "$GITHUB_TOKEN" > '{}'
echo "rate=$RATE"00; echo "delay=$RATE.00" >&2)",
                                        box.path("seen").string()));
  const Reply reply = box.run_yaml(R"yaml(
arms:
  - {name: a, prebuilt: home, env: {RATE: 4}}
  - {name: b, prebuilt: home, env: {RATE: 5}}
  - {name: c, prebuilt: home, env: {RATE: 4}}
bench:
  kind: command
  run: [./bench, "$(touch x); {other}"]
  inherit_env: false
  metrics:
    - {name: rate, regex: 'rate=(\d+)', better: higher, unit: ops/s}
    - {name: delay, regex: 'delay=(\S+)', better: lower}
)yaml");
  CHECK(box.read("seen") == "$(touch x); {other}\n\n");
  Strings summary;
  for (const Json& row : reply.rows()) {
    summary.push_back(
        join({row["arm"], row["metric"], row["verdict"], row["control"].dump()}, " "));
  }
  CHECK(summary == Strings{"b rate better false", "b delay worse false", "c rate same true",
                           "c delay same true"});
}

TEST_CASE("a metric that is cut out of a longer number is an error") {
  const Sandbox box;
  const auto read = [&](const std::string& output, const std::string& regex) {
    return box.run_yaml(fmt::format(R"(
arms: [{{name: a, prebuilt: home}}, {{name: b, prebuilt: home}}]
bench: {{kind: command, run: [echo, '{}'], metrics: {{name: n, regex: '{}', better: higher}}}}
)",
                                    output, regex));
  };
  check_mentions(read("rate=1e+06", "rate=([0-9.]+)").err, {"only '1' of the number '1e+06'"});
  check_mentions(read("1e+06 ops", "([0-9.]+) ops").err, {"only '06' of the number '1e+06'"});
  check_mentions(read("1,234.5 ops", "([0-9.]+) ops").err, {"the number '1,234.5'"});
  check_mentions(read("t=1.9", "t=([0-9]+)").err, {"the number '1.9'"});
  CHECK(read("7,1e+06, 3", "7,([0-9.eE+-]+)").rows().at(0)["baseline"].get<double>() ==
        Approx(1e6));
}

TEST_CASE("a command is looked up on its arm's own PATH") {
  const Sandbox box;
  box.write_script("a/tool", "echo 4");
  box.write_script("b/tool", "echo 5");
  const Reply reply = box.run_yaml(fmt::format(R"yaml(
arms: [{{name: a, prebuilt: home, env: {{PATH: {0}/a}}}}, {{name: b, prebuilt: home, env: {{PATH: {0}/b}}}}]
bench: {{kind: command, run: [tool], metrics: {{name: n, regex: '(\d+)', better: higher}}}}
)yaml",
                                               box.path().string()));
  CHECK(reply.rows().at(0)["delta"].get<double>() == Approx(0.25));
  CHECK(reply.rows().at(0)["code"] == "changed");
}

TEST_CASE("an added sleep is measured with whole launches", "[alone]") {
  const Sandbox box;
  const Reply reply =
      box.run_yaml(workloads(box, "spin 100", "spin 100 sleep 500", "max_pairs: 12"));
  const Json row = reply.rows().at(0);
  CHECK(row["schedule"] == "launches");
  check_mentions(row["schedule_reason"], {"sleeps or waits"});
  CHECK(row["verdict"] == "worse");
}

TEST_CASE("a program that polls the clock is not made to look the same", "[alone][slow]") {
  const Sandbox box;
  const Json row =
      box.run_yaml(workloads(box, "poll 100", "poll 150", "schedule: turns, max_pairs: 6"))
          .rows()
          .at(0);
  CHECK(row["verdict"] == "undecided");
}

TEST_CASE("a terminal shows the table while it narrows") {
  const Sandbox box;
  box.fake_bench("a", "");
  box.fake_bench("b", "ns=125000000; sleep 0.3");
  box.write("e.yaml", k_scripted);
  const Reply reply = box.run_program(
      {"script", "-qec",
       "stty cols 100 rows 40; TERM=xterm " + shell_words({ABLAB_PROGRAM, "run", "e.yaml"}),
       "/dev/null"});
  CHECK_FALSE(search(reply.out, R"((?s)So far.*20\.0%.* 2 +undecided.*slower)").empty());
}

TEST_CASE("under real turns one arm runs at a time and is charged for its own turns", "[slow]") {
  const Sandbox box;
  const Reply reply = box.run_yaml(
      workloads(box, "spin 100", "spin 130", "schedule: turns, min_pairs: 4, max_pairs: 4"));
  CHECK(reply.rows().at(0)["schedule"] == "turns");
  std::vector<double> ratios;
  for (const std::string& line : split(box.read(box.last_result() + "/samples.jsonl"), '\n')) {
    const Json pair = Json::parse(line);
    if (pair["kind"] != "turns" || pair["is_probe"]) {
      continue;
    }
    const double first_s = pair["launches"][0]["values"][0];
    const double second_s = pair["launches"][1]["values"][0];
    CHECK(first_s + second_s < pair["wall_s"].get<double>());
    CHECK(std::min(pair["launches"][0]["pauses"], pair["launches"][1]["pauses"]) > 1);
    ratios.push_back(second_s / first_s);
  }
  REQUIRE(ratios.size() == 4);
  CHECK(reply.rows().at(0)["delta"].get<double>() == Approx(geometric_mean(ratios) - 1));
}

TEST_CASE("peak memory is a row beside speed") {
  const Sandbox box;
  const Reply reply = box.run_yaml(
      workloads(box, "touch 200000", "touch 300000", "max_pairs: 6, schedule: launches"));
  const Json row = reply.json()["rows"].at(1);
  CHECK(row["metric"] == "peak_memory");
  CHECK(row["baseline"].get<double>() == Approx(196).margin(3));
  CHECK(row["verdict"] == "worse");

  const Reply from_little =
      box.run_yaml(workloads(box, "touch 1", "touch 300000", "max_pairs: 6, schedule: launches"));
  CHECK(from_little.json()["rows"].at(1)["verdict"] == "worse");
}

TEST_CASE("an ended run leaves no child and can be resumed", "[alone][slow]") {
  const Sandbox box;
  box.write("e.yaml", workloads(box, "fork spin 300", "fork spin 300",
                                "schedule: turns, min_pairs: 8, max_pairs: 8, margin: 90%"));
  const int signal = GENERATE(SIGINT, SIGKILL);
  const ProcessResult ended = signal_a_run(box, signal);
  CHECK(eventually([&] { return processes_with(box.path("bin/workload").string()).empty(); }));
  if (signal == SIGINT) {
    CHECK(ended.failure == "exit status 130");
    check_mentions(box.read(box.last_result() + "/report.md"), {"--resume"});
  }
  const std::string folder = box.last_result();
  const std::string kept = box.read(folder + "/samples.jsonl");
  append_file(box.path(folder) / "samples.jsonl", R"({"cell": 0, "ki)");
  CHECK(box.ablab({"report", folder, "--format=json"}).json()["status"] == "partial");
  CHECK(box.ablab({"run", "e.yaml", "--resume", "--set", "measure.seed=2"}).code == 3);

  const Reply resumed = box.ablab({"run", signal == SIGINT ? "e.yaml" : folder + "/experiment.yaml",
                                   "--resume", "--format=json"});
  CHECK(resumed.json()["path"] == folder);
  CHECK(resumed.json()["status"] == "complete");
  CHECK(resumed.rows().at(0)["pairs"] == 8);
  CHECK(box.read(folder + "/samples.jsonl").starts_with(kept));
}

TEST_CASE("more time for a finished result goes into a new one") {
  const Sandbox box;
  const Json first =
      run_scripts(box, "", "ns=$((ns + count * count * 9000000))", {"--set", "measure.max_pairs=2"})
          .json();
  const Reply second =
      box.run_yaml(k_scripted, {"--set", "measure={max_pairs: 3, min_pairs: 2}", "--resume"});
  check_mentions(
      box.run_yaml(k_scripted, {"--set", "measure={budget: 1ms, min_pairs: 2}", "--resume"}).err,
      {"measure.budget includes"});
  CHECK(second.json()["id"] != first["id"]);
  CHECK(second.rows().at(0)["pairs"] == 3);
  CHECK(trim(box.read("launch-count")) == "10");
  CHECK(box.ablab({"report", first["path"], "--format=json"}).json() == first);
}

TEST_CASE("two ablabs on one machine take turns") {
  const Sandbox box;
  const std::string log = fmt::format("echo $PPID >> '{}'", box.path("log").string());
  box.fake_bench("a", log);
  box.fake_bench("b", log);
  box.write("e.yaml", k_scripted);
  box.run_program({"sh", "-c",
                   R"("$0" run e.yaml & XDG_CACHE_HOME=$PWD/other "$0" run e.yaml; wait)",
                   ABLAB_PROGRAM});
  Strings parents = split(box.read("log"), '\n');
  CHECK(parents.size() == 28);
  parents.erase(std::unique(parents.begin(), parents.end()), parents.end());
  CHECK(parents.size() == 2);
}

TEST_CASE("a damaged or newer result is an error that names it") {
  const Sandbox box;
  run_scripts(box, "", "");
  const std::string folder = box.last_result();
  append_file(box.path(folder) / "samples.jsonl", "{\"cell\": 7}\n");
  check_mentions(box.ablab({"report", folder}).err, {"samples.jsonl:8 is damaged"});
  box.edit(folder + "/run.json", "\"format\": 1", "\"format\": 99");
  check_mentions(box.ablab({"report", folder}).err, {"format 99", "Upgrade"});
  CHECK(box.ablab({"list"}).code == 0);
}

}  // namespace ablab::test
