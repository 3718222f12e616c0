// Launches that fail or cheat, and results whose history could be lost.

#include "support/subject.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

/// Two prebuilt scripts. Each runs its body with $n as the count of its launches, and prints $rate.
class Scripts : public Sandbox {
public:
  Scripts(const std::string& a, const std::string& b) {
    for (const auto& [name, body] : {std::pair("a", a), std::pair("b", b)}) {
      write_script(
          fmt::format("{}/bench", name),
          fmt::format(
              "cd '{}'; echo >> count-{}; n=$(wc -l < count-{}); rate=100\n{}\necho rate=$rate.00",
              path().string(), name, name, body));
    }
    write("e.yaml", R"(
arms: [{name: a, prebuilt: a}, {name: b, prebuilt: b}]
bench:
  kind: command
  run: ["{build}/bench"]
  metrics: {name: rate, regex: 'rate=(\S+)', better: higher}
)");
  }

  Reply run(const Strings& more = {}) const { return run_yaml(read("e.yaml"), more); }
};

}  // namespace

TEST_CASE("a rare crash is counted and costs the arm its win") {
  const Scripts box("", "rate=120; ((n % 15)) || kill -SEGV $$");
  const Reply reply = box.run();
  CHECK(reply.code == 0);
  CHECK(reply.rows().at(0)["failures"] == Json{{"a", 0}, {"b", 3}});
  CHECK(reply.rows().at(0)["verdict"] == "undecided");
  CHECK(reply.rows().at(0)["doubts"] == Json{"launches-failed"});
  CHECK(box.ablab({"report", "last", "--fail-on=undecided"}).code == 4);
  const std::string resumed = box.run({"--resume"}).json()["path"];
  for (const char* format : {"text", "markdown", "json", "csv", "html"}) {
    check_mentions(box.ablab({"report", resumed, "--format", format}).out,
                   {"launches failed in 3 of", "signal 11"});
  }
}

TEST_CASE("a slow launch in ten is seen before a gain is declared") {
  CHECK(Scripts("", "rate=$((n % 10 ? 103 : 51))")
            .run({"--set", "measure.max_pairs=48"})
            .rows()
            .at(0)["verdict"] != "better");
  const Json steady = Scripts("", "rate=103").run().rows().at(0);
  CHECK(steady["verdict"] == "better");
  const Reply few = Scripts("", "rate=103").run({"--set", "measure.max_pairs=6"});
  CHECK(few.rows().at(0)["unexcluded_bad_launches"].get<double>() == Approx(0.393).margin(0.001));
}

TEST_CASE("an arm that prints an error and exits with 0 does not win") {
  const Reply reply =
      Scripts("echo 0 errors >&2", "echo cannot open /data/$n >&2; rate=1000").run();
  CHECK(reply.rows().at(0)["verdict"] == "undecided");
  check_mentions(reply.warning("error-in-one-arm"), {"'b' exits with 0", "cannot open"});
  CHECK(Scripts("echo error: a $n >&2", "echo error: a $n >&2; rate=120")
            .run()
            .rows()
            .at(0)["verdict"] == "better");
}

TEST_CASE("a cell that no arm can run is named and the others are measured") {
  const std::string refusal = "[[ $1 == bad ]] && { echo no such size >&2; exit 1; }";
  const Strings sizes{"--set", "bench.params.size=[bad, good]", "--set", "bench.args=['{size}']"};
  const Scripts scripts(refusal, refusal + "; rate=120");
  const Reply both = scripts.run(sizes);
  const std::string report = scripts.ablab({"report", "last"}).out;
  check_mentions(report, {"; 1 row failed to run", "-  failed"});
  CHECK_FALSE(has_text(report, "undecided"));
  CHECK(both.code == 0);
  check_mentions(both.warning("cell-failed"), {"size=bad", "no such size"});
  CHECK(both.rows().at(1)["verdict"] == "better");
  const Reply one = Scripts("", refusal + "; rate=120").run(sizes);
  CHECK(one.code == 1);
  CHECK(one.rows().at(1)["verdict"] == "better");
}

TEST_CASE("programs that cannot run at the same time get whole launches", "[alone]") {
  const Sandbox box;
  box.write_script("bin/bench", fmt::format("exec 3> '{}'; flock -n 3 && exec '{}' spin 100",
                                            box.path("held").string(), ABLAB_WORKLOAD));
  const Reply reply = box.run_yaml(R"(
arms: [{name: a, prebuilt: bin}, {name: b, prebuilt: bin, args: x}]
bench: {kind: command, run: ["{build}/bench"]}
measure: {schedule: turns, max_pairs: 6}
)");
  CHECK(reply.code == 0);
  check_mentions(reply.rows().at(0)["schedule_reason"], {"fail when the sides take turns"});
  CHECK(reply.rows().at(0)["failures"] == Json{{"a", 0}, {"b", 0}});
}

TEST_CASE("the budget is charged with the inspection and with all that lies between the pairs") {
  const Scripts box("", "rate=80");
  box.run();
  const Json run = Json::parse(box.read(box.last_result() + "/run.json"));
  double end_s = run["cells"][0]["inspection_s"];
  CHECK(end_s > 0);
  for (const std::string& line : split(box.read(box.last_result() + "/samples.jsonl"), '\n')) {
    const Json pair = Json::parse(line);
    CHECK(pair["start_s"].get<double>() == Approx(end_s));
    end_s += pair["wall_s"].get<double>();
  }
}

TEST_CASE("a program that is replaced during the run ends it") {
  const Scripts box("((n == 4)) && { sed s/100/200/ b/bench > new; chmod +x new; mv new b/bench; }",
                    "true");
  const Reply reply = box.run();
  CHECK(reply.code == 3);
  check_mentions(reply.err, {"b/bench changed while it was being measured"});
  CHECK(reply.rows().at(0)["pairs"] == 2);
  CHECK(reply.rows().at(0)["delta"] == 0.0);
}

TEST_CASE("programs that a shell starts count as code") {
  const Scripts box("", "");
  const Reply reply = box.run({"--set", "bench={kind: command, run: [sh, -c]}", "--set",
                               "measure.max_pairs=2", "--set", "arms.0.args=['gzip </dev/null']",
                               "--set", "arms.1.args=['cat </dev/null']"});
  CHECK(reply.rows().at(0)["code"] == "changed");
}

TEST_CASE("bench.env reaches every arm and an arm's own variables win") {
  const Scripts box("rate=$(cat $FOLDER/$FILE)", "rate=$(cat $FOLDER/$FILE)");
  box.write("a/one", "100");
  box.write("b/two", "150");
  const Reply reply = box.run(
      {"--set", "bench.env={FOLDER: '{build}', FILE: one}", "--set", "arms.1.env.FILE=two"});
  CHECK(reply.rows().at(0)["delta"].get<double>() == Approx(0.5));
}

TEST_CASE("retracted samples do not come back clean") {
  const Scripts box("", "rate=80");
  const std::string first = box.run().json()["id"];
  const std::string copy = box.run({"--resume"}).json()["id"];
  box.ablab({"retract", "results/" + first, "--reason", "the fan was off"});
  check_mentions(box.ablab({"report", "results/" + copy}).out, {"the fan was off"});
  const Reply refused = box.run({"--resume"});
  CHECK(refused.code == 3);
  check_mentions(refused.err, {"retracted"});
}

TEST_CASE("samples that were cut or doubled or removed are damage") {
  const Scripts box("", "rate=80");
  box.run();
  fs::copy(ABLAB_SOURCE_DIR "/tests/data/format-1", box.path("results/0-old"),
           fs::copy_options::recursive);
  for (const std::string& folder : Strings{box.last_result(), "results/0-old"}) {
    const std::string file = folder + "/samples.jsonl";
    const std::string whole = box.read(file);
    for (const std::string& damaged :
         {whole.substr(0, whole.size() - 9), whole + whole, std::string()}) {
      box.write(file, damaged);
      check_mentions(box.ablab({"report", folder}).err, {"samples.jsonl", "is damaged"});
      check_mentions(box.ablab({"audit"}).out, {"is damaged"});
    }
    box.write(file, trim(replace_all(whole, "\n", "\r\n")));
    CHECK(box.ablab({"report", folder}).code == 0);
  }
}

TEST_CASE("a closed stderr does not end a run") {
  const Scripts box("", "rate=80");
  box.run_program({"sh", "-c", R"("$0" run e.yaml 2>&1 >report | true)", ABLAB_PROGRAM});
  check_mentions(box.read("report"), {"20% worse"});
}

TEST_CASE("a folder that cannot be written is named with a next step") {
  const Scripts box("", "");
  const Reply reply = box.run({"--workdir", "/proc/none"});
  CHECK(reply.code == 1);
  check_mentions(reply.err, {"cannot use /proc/none", "--workdir"});
}

TEST_CASE("a crash inside a wrapper and a count of failures cost the win") {
  for (const auto& [a, b] : {std::pair("", "sh -c 'kill -SEGV $$'"),
                             {"echo 0 tests failed >&2", "echo 3 tests failed >&2"}}) {
    const Reply reply =
        Scripts(a, fmt::format("{}; rate=200", b)).run({"--set", "measure.max_pairs=6"});
    CHECK(reply.rows().at(0)["verdict"] == "undecided");
  }
  check_mentions(
      Scripts("echo error: no data", "echo error: no data").run().warning("error-in-all-arms"),
      {"no data"});
}

TEST_CASE("a difference in the output is found among timings and at the end") {
  const auto output = [](const std::string& a, const std::string& b) {
    return Scripts(a + "; date +%N", b + "; date +%N; rate=120")
        .run({"--set", "measure.max_pairs=3"})
        .rows()
        .at(0)["output"];
  };
  CHECK(output("seq 6000; echo sum 111", "seq 6000; echo sum 999") == "differs");
  CHECK(output("seq 6000", "seq 6000 | sed s/3000/1/") == "differs");
  CHECK(output("echo PASSED in 3 ms", "echo MISMATCH in 3 ms") == "differs");
  CHECK(output("echo sum 7 in 3 ms", "echo sum 7 in 2 s") == "identical");
  CHECK(output("echo mean 100.00 min 95.1", "echo mean 120.00 min 115.1") == "unchecked");
}

TEST_CASE("a benchmark may write a program that its arguments name") {
  const Scripts box("cp /bin/true $1", "cp /bin/true $1");
  box.write_script("a.out", "");
  CHECK(box.run({"--set", "bench.args=['{experiment}/a.out']"}).code == 0);
}

}  // namespace ablab::test
