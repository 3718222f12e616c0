// `ablab compare`, and the keys of experiments that stand behind it.
#include "support/sandbox.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

/// Commands run in work/.
class Desk : public Sandbox {
public:
  Desk() { write("work/data", "a b\n"); }

  Reply compare(const Strings& more) const {
    Strings words{ABLAB_PROGRAM, "compare", "--format=json", "--set", "measure.max_pairs=6"};
    append(words, more);
    return run_program(words, "work");
  }

  Strings lines_of(const std::string& file) const { return split(read("work/" + file), '\n'); }
};

}  // namespace

TEST_CASE("compare judges two commands and leaves nothing where it ran") {
  const Desk desk;
  const Reply reply = desk.compare({"sleep 0.02", "sleep 0.3", "--fail-on=worse"});
  CHECK(reply.code == 4);
  const Json row = reply.rows().at(0);
  CHECK(row["arm"] == "sleep 0.3");
  CHECK(row["verdict"] == "worse");
  CHECK(row["user_s"].get<double>() + row["system_s"].get<double>() < 0.2);
  CHECK(files_below(desk.path("work"), "").size() == 1);
  check_mentions(desk.ablab({"report", "last"}).out,
                 {"Against 'sleep 0.02': 'sleep 0.3' takes", "more time", "User + system time"});
  const Reply again = desk.ablab(
      {"run", reply.json()["path"].get<std::string>() + "/experiment.yaml", "--format=json"});
  CHECK(again.rows().at(0)["verdict"] == "worse");
}

TEST_CASE("a command is split as a shell would, and gets the user's variables") {
  Desk desk;
  desk.environment["FLAVOUR"] = "mint-0123";
  desk.write_script("work/note", R"sh(printf '[%s]' "$@" "$FLAVOUR" "$(cat)" > noted)sh");
  const Reply reply = desk.compare(
      {"true", R"(./note 'a  $b' "c \"d\"" e\ f '' g"h"'|')", "--input", "data", "-n", "idle"});
  CHECK(reply.json()["arms"][0]["name"] == "idle");
  CHECK(desk.read("work/noted") == R"([a  $b][c "d"][e f][][gh|][mint-0123][a b])");
  for (const auto& file : files_below(reply.json()["path"].get<std::string>(), "")) {
    CHECK_FALSE(has_text(read_file(file.second), "mint-0123"));
  }
  for (const char* line : {"ls | wc", "ls > x", "echo $HOME", "ls *", "A=1 ls", "ls ~", "ls 'a"}) {
    const Reply refused = desk.compare({"true", line});
    CHECK(refused.code == 2);
    check_mentions(refused.err, {"--shell"});
  }
  CHECK(desk.compare({"--shell", "true", "cat data | wc -w > count"}).code == 0);
  CHECK(desk.read("work/count") == "2\n");
}

TEST_CASE("a shell's name after --shell is no command") {
  const Desk desk;
  const Reply reply = desk.compare({"--shell", "bash", "true", "echo {1..3} > count"});
  CHECK(reply.rows().size() == 1);
  CHECK(desk.read("work/count") == "1 2 3\n");
}

TEST_CASE("the cause between two commands is not called changed or unchanged", "[alone]") {
  const Desk desk;
  desk.write("work/data", std::string(size_t{8} << 20U, 'a'));
  const Reply reply = desk.compare({"md5sum data", shell_words({ABLAB_WORKLOAD, "spin", "300"})});
  const std::string report =
      read_file(fs::path(reply.json()["path"].get<std::string>()) / "report.md");
  check_mentions(report, {"**Cause:**"});
  CHECK_FALSE(has_text(report, "did not change"));
}

TEST_CASE("setup and cleanup run once, and prepare and conclude around every launch") {
  const Desk desk;
  const Reply reply =
      desk.compare({"--shell", "echo a >> log", "echo b >> log", "--setup", "echo setup >> log",
                    "--cleanup", "echo cleanup >> log", "--prepare", "echo A >> log", "--prepare",
                    "echo B >> log", "--conclude", "echo z >> log"});
  const std::string log = join(desk.lines_of("log"), "");
  INFO(log << reply.err);
  CHECK_FALSE(search(log, R"(\Asetup(Aaz|Bbz){12,}cleanup\z)").empty());

  const Reply failed = desk.compare(
      {"true", "false", "--prepare", "echo full >&2; exit 3", "--cleanup", "touch cleaned"});
  CHECK(failed.code == 1);
  check_mentions(failed.err, {"prepare command", "exit status 3", "full"});
  CHECK(fs::exists(desk.path("work/cleaned")));
}

TEST_CASE("what is set up for one value of a parameter is set up before each of its launches") {
  const Desk desk;
  const Reply reply = desk.compare({"-L", "pause", "0.01,0.3", "--setup",
                                    "printf '#!/bin/sh\\nsleep {pause}' > made; chmod +x made",
                                    "--cleanup", "rm made", "./made"});
  CHECK(reply.rows().at(0)["arm"] == "./made (pause=0.3)");
  CHECK(reply.rows().at(0)["verdict"] == "worse");
  CHECK_FALSE(fs::exists(desk.path("work/made")));
}

TEST_CASE("parameters are the arms of one command and the rows of several") {
  const Desk desk;
  const Reply scan = desk.compare({"-P", "n", "0.3", "0.7", "-D", "0.2", "echo {n}"});
  REQUIRE(scan.rows().size() == 2);
  CHECK(scan.rows()[1]["arm"] == "echo 0.7");
  const Reply rows = desk.compare({"-L", "threads", R"(1,a\,b)", "echo {threads}", "true"});
  REQUIRE(rows.rows().size() == 2);
  CHECK(rows.rows()[1]["params"]["threads"] == "a,b");
  CHECK(desk.compare({"true"}).code == 2);
}

TEST_CASE("a failing command ends a comparison unless its exit code is accepted") {
  const Desk desk;
  const Reply failed = desk.compare({"true", "false"});
  CHECK(failed.code == 1);
  check_mentions(failed.err, {"exit status 1"});
  const Reply ignored = desk.compare({"true", "false", "--ignore-failure"});
  CHECK(ignored.code == 0);
  check_mentions(ignored.warning("exit-code-differs"), {"'false' with 1"});
  const Reply listed = desk.run_yaml(R"(
arms: [{name: a, run: [grep, x]}, {name: b, run: [grep, -F, x]}]
bench: {kind: command, stdin: work/data, exit_codes: [0, 1]}
measure: {max_pairs: 2})");
  CHECK(listed.code == 0);
  CHECK(listed.warning("exit-code-differs").empty());
}

TEST_CASE("a crash in a launch that is not timed costs the win too") {
  const Desk desk;
  desk.write_script("work/flaky", "echo >> count; (($(wc -l < count) != $1)) || kill -SEGV $$");
  // The first launch is traced, and the second is profiled.
  for (const char* launch : {"1", "2"}) {
    fs::remove(desk.path("work/count"));
    const Reply reply = desk.compare({"sleep 0.1", fmt::format("./flaky {}", launch)});
    CHECK(reply.rows().at(0)["doubts"] == Json{"launches-failed"});
    check_mentions(reply.warning("launches-failed"), {"an untimed launch of './flaky"});
  }
}

TEST_CASE("no command is launched for the cells that the budget does not reach") {
  const Desk desk;
  desk.compare({"--shell", "-P", "n", "1", "100", "echo {n} >> a", "echo {n} >> b", "--set",
                "measure.budget=1ms"});
  CHECK(desk.lines_of("a").size() < 50);
}

TEST_CASE("commands overlap only if none was seen to write a file that another uses") {
  const Desk desk;
  fs::create_directories(desk.path("work/folder"));
  fs::create_symlink("data", desk.path("work/link"));
  const auto reason_for = [&](const std::string& first, const std::string& second) {
    const Reply reply = desk.compare({"--shell", first, second, "--set", "measure.max_pairs=2"});
    const Json reason = reply.rows().at(0)["schedule_reason"];
    return reason.is_null() ? "" : reason.get<std::string>();
  };
  check_mentions(reason_for("echo > out", "echo 2 > ./folder/../out"), {"writes out"});
  check_mentions(reason_for("cat data", "cd folder; echo >> ../link"), {"writes data"});
  check_mentions(reason_for("ls folder", "touch folder/new"), {"writes new"});
  check_mentions(reason_for("test ! -e lock", "mkdir lock; rmdir lock"), {"writes lock"});
  const std::string apart = reason_for("cat data > one", "cat link > two 2> /dev/null");
  CHECK_FALSE(has_text(apart, "writes"));
  CHECK_FALSE(has_text(apart, "could not see"));
}

}  // namespace ablab::test
