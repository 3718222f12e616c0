#include <fmt/format.h>

#include "support/subject.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

Reply audit(const Sandbox& box, const Strings& more = {}) {
  Strings words{"audit", "--format=json"};
  append(words, more);
  return box.ablab(words);
}

/// Each as "path:line code".
Strings places(const Reply& reply) {
  Strings all;
  const Json json = reply.json();
  for (const Json& place : json["places"]) {
    all.push_back(fmt::format("{}:{} {}", place["path"].get<std::string>(),
                              place["line"].get<int>(), place["code"].get<std::string>()));
  }
  return all;
}

}  // namespace

TEST_CASE("an audit finds the results that lack a fix and puts the fragile one first") {
  const Subject subject;
  const Json large = subject.call("run").json();
  subject.edit("faster.patch", "120", "100.2");
  const Json small = subject.call("run", {"--set", "name=small"}).json();
  const std::string fix = subject.put("code", forty_lines({{7, "fixed"}}));
  const Json fixed = subject.call("run", {"--set", "name=fixed"}).json();
  CHECK(audit(subject).code == 0);

  fs::remove_all(subject.path("cache"));
  const Reply lacking = audit(subject, {"--lacks", fix});
  CHECK(lacking.code == 4);
  REQUIRE(lacking.json()["results"].size() == 2);
  CHECK(lacking.json()["results"][0]["id"] == small["id"]);
  CHECK(lacking.json()["results"][1]["id"] == large["id"]);
  const Json having = audit(subject, {"--contains", "main"}).json()["results"];
  CHECK(having.size() == 1);
  CHECK(having[0]["id"] == fixed["id"]);
  CHECK(audit(subject, {"--lacks", "no-such-fix"}).code == 2);
}

TEST_CASE("an audit finds a moved tag and a commit that has left the remote") {
  const Subject subject;
  subject.put("later", "x");
  subject.git({"tag", "b1"});
  subject.publish();
  subject.describe("ref: b1");
  subject.call("run");
  CHECK(audit(subject).code == 0);
  subject.git({"-C", "../origin.git", "tag", "-f", "b1", subject.first});
  subject.git({"-C", "../origin.git", "update-ref", "refs/heads/main", subject.first});
  const Reply reply = audit(subject);
  CHECK(reply.code == 4);
  check_mentions(reply.out, {"tag-moved", "commit-unreachable"});
}

TEST_CASE("a corrected result keeps its samples and shows the correction") {
  const Subject subject;
  const Json first = subject.call("run").json();
  const std::string folder = first["path"];
  const std::string samples = subject.read(folder + "/samples.jsonl");
  CHECK(subject.ablab({"retract", first["id"]}).code == 2);
  CHECK(subject.ablab({"retract", first["id"], "--reason", "the fan was off"}).code == 0);
  const std::string rerun = subject.call("run", {"--supersedes", folder}).json()["id"];
  for (const char* format : {"text", "markdown", "json", "csv", "html"}) {
    check_mentions(subject.ablab({"report", folder, "--format", format}).out,
                   {"Retracted", "the fan was off", "Superseded by " + rerun});
  }
  check_mentions(subject.read(folder + "/report.md"), {"the fan was off"});
  CHECK(subject.read(folder + "/samples.jsonl") == samples);
  CHECK(audit(subject).code == 0);
}

TEST_CASE("an audit of documents finds what no stored run supports") {
  const Subject subject;
  const std::string id = subject.call("run").json()["id"];
  const std::string report = subject.read(subject.last_result() + "/report.md");
  subject.write("upstream/pasted.md", report + subject.ablab({"report", id}).out);
  subject.write("upstream/edited.md", replace_all(report, "| 120.0 | +20.0%", "| 130.0 | +20.0%"));
  // The unrecorded ratios are long, since the run's real figures can match a short one by chance.
  subject.write("upstream/src/notes.h",
                "// llama.cpp runs at 100 ops/s, and 1.20x (+20%) with the change.\r\n"
                "\n\n\n// Upstream:\n// 54.8 tok/s, 0.7613×\n// 1,900 MiB, −20.00%\n\n\n\n"
                "// Ours does 77 t/s on a 4x4 tile.\n");
  subject.write("upstream/table.txt",
                "| model | ours t/s | llama.cpp t/s | speedup |\n|---|---|---|---|\n"
                "| 7B | 1.5 | 120.0 | 1.2 |\n| 8B | 1.5 | 100 | 1.2 |\n| 9B | 1.5 | 100 | 1.2 |\n"
                "| 13B | 1.5 | 99.1 | 1.1813 |\n");
  subject.commit("Publish");
  subject.write("upstream/untracked.md", "llama.cpp does 1234 t/s");

  const Reply reply = audit(subject, {"--docs", "upstream"});
  CHECK(reply.code == 4);
  const std::string notes = "upstream/src/notes.h:";
  CHECK(places(reply) == Strings{"upstream/edited.md:7 table-differs",
                                 notes + "6 figure-unrecorded", notes + "6 figure-unrecorded",
                                 notes + "7 figure-unrecorded", notes + "7 figure-unrecorded",
                                 "upstream/table.txt:6 figure-unrecorded",
                                 "upstream/table.txt:6 figure-unrecorded"});
  check_mentions(subject.ablab({"audit", "--docs", "upstream"}).out,
                 {"cannot see", "0.7613x is in no"});

  subject.ablab({"retract", id, "--reason", "wrong"});
  const Strings after = places(audit(subject, {"--docs", "upstream"}));
  CHECK_FALSE(search(join(after, "\n"), R"(pasted\.md:\d+ quotes-doubtful-result)").empty());
  CHECK(contains(after, notes + "1 figure-doubtful"));
}

TEST_CASE("an audit reads figures as people write them and tables by column") {
  const Subject subject;
  const std::string id = subject.call("run").json()["id"];
  const std::string report = subject.read(subject.last_result() + "/report.md");
  const std::vector<std::pair<std::string, size_t>> pages{
      {"llama.cpp: 81 tk/s, 82 tokens / s, 1.2k t/s, x1.3713, 3 times faster, <b>83</b> t/s, _84 "
       "t/s_",
       7},
      {"llama.cpp gives 50-60 t/s", 2},
      {"llama.cpp on 2x RTX 4090 <img width=\"80%\">", 0},
      {"| engine | pp512 |\n|---|---|\n| llama.cpp | 811.3 |", 1},
      {"| model | llama.cpp |\n|---|---|\n| 7B | 811 |", 1},
      {"| model | t/s |\n|---|---|\n| 7B | 811 |\n\nMeasured with llama.cpp.", 1},
      {fmt::format("It gains 310% in {}-plot.png", id), 1},
      {replace_all(report, "| +20.0% (", "| -16.7% ("), 1},
      {replace_all(report, "| 100.0 | 120.0 |", "| 120.0 | 100.0 |"), 1},
      {replace_all(report, "| faster |", "| **slower** |"), 1},
      {"llama.cpp 1" + replace_all(std::string(100000, 'x'), "x", ",000"), 0}};
  subject.write("docs/own.csv", subject.ablab({"report", id, "--format=csv"}).out);
  for (const auto& [text, count] : pages) {
    INFO(text.substr(0, 400));
    subject.write("docs/page.md", text);
    CHECK(places(audit(subject, {"--docs", "docs"})).size() == count);
  }
  CHECK(audit(subject, {"--workdir", "elsewhere"}).code == 2);
}

TEST_CASE("a figure in a warning supports no claim beyond its own report") {
  const Sandbox box;
  box.fake_bench("a", "");
  box.fake_bench("b", "((count < 2)) && ns=$((ns * 400))");
  const Reply reply = box.run_yaml(R"(
arms: [{name: a, prebuilt: a}, {name: b, prebuilt: b}]
bench: {model: synthetic/tiny-q4_0, tests: pp100, threads: 1}
)");
  const std::string warning = reply.warning("cold-start");
  check_mentions(warning, {"400.0×"});
  box.write("docs/claim.md", "llama.cpp is 400 times faster");
  box.write("docs/pasted.md", reply.json()["id"].get<std::string>() + "\n" + warning);
  CHECK(places(audit(box, {"--docs", "docs"})) == Strings{"docs/claim.md:1 figure-unrecorded"});
}

TEST_CASE("an audit reads the tables of the first release") {
  const Sandbox box;
  const fs::path fixture = ABLAB_SOURCE_DIR "/tests/data/format-1";
  const fs::path folder =
      box.path("results") / Json::parse(read_file(fixture / "run.json"))["id"].get<std::string>();
  fs::create_directories(folder);
  fs::copy(fixture, folder, fs::copy_options::recursive);
  const std::string report = read_file(fixture / "report.md");
  const auto differing = [&](const std::string& text) {
    box.write("docs/old.md", text);
    return search_all(join(places(audit(box, {"--docs", "docs"})), "\n"), "table-differs|figure-")
        .size();
  };
  CHECK(differing(report) == 0);
  CHECK(differing(replace_all(report, "| better |", "| worse |")) > 0);
}

TEST_CASE("the script in a report measures the same change again") {
  Subject subject;
  const Json first = subject.call("run").json();
  const std::string script = search(subject.read(subject.last_result() + "/report.md"),
                                    R"((?s)Repeat this.*?```sh\n(.*?)```)")
                                 .at(1);
  CHECK_FALSE(has_text(script, subject.path().string()));
  subject.write("repeat.sh", replace_all(script, "/path/to/", subject.path().string() + "/"));
  subject.environment["PATH"] += ":" + fs::path(ABLAB_PROGRAM).parent_path().string();
  subject.environment["TMPDIR"] = subject.path("home").string();
  const Reply reply = subject.run_program({"sh", "-e", "repeat.sh"});
  INFO(script << reply.err);
  check_mentions(reply.out, {"+20.0%"});
}

}  // namespace ablab::test
