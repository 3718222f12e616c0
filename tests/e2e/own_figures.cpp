// Programs that print their own figures, and the project's file that names them.
#include <fmt/format.h>

#include "support/checkout.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

/// Compares two scripts that print these texts, in which $n differs from launch to launch.
Reply compare_outputs(const std::string& old_text, const std::string& new_text,
                      const std::string& metrics, const Strings& more = {}) {
  const Sandbox box;
  for (const auto& [name, text] : {std::pair("a", old_text), std::pair("b", new_text)}) {
    box.write_script(fmt::format("{}/bench", name),
                     fmt::format("echo {2} >>{0}; n=$(wc -l <{0})\ncat <<END\n{1}\nEND",
                                 box.path(".count").string(), text, name));
  }
  return box.run_yaml(
      fmt::format("arms: [{{name: old, prebuilt: a}}, {{name: new, prebuilt: b}}]\n"
                  "bench: {{kind: command, run: ['{{build}}/bench'], metrics: {}}}\n"
                  "measure: {{max_pairs: 6}}\n",
                  metrics),
      more);
}

/// Its benchmark prints the file `cases`, as Go would.
class ProjectCheckout : public UsersCheckout {
public:
  ProjectCheckout() {
    write("upstream/cases", lines({{"Fast", 1000}, {"Slow", 9000}}));
    write_script("upstream/tools/bench", "cat cases");
    write("upstream/.ablab.yaml", "bench: {run: [./tools/bench]}\nmeasure: {margin: 3%}\n");
    base = commit("Add a benchmark");
    shell("git push -q origin HEAD");
  }

  static std::string lines(const std::map<std::string, int>& times) {
    std::string text;
    for (const auto& [name, time] : times) {
      text += fmt::format("Benchmark{}-2 \t 100\t {} ns/op\n", name, time);
    }
    return text;
  }

  Reply here(Strings words) const {
    words.insert(words.begin(), ABLAB_PROGRAM);
    words.emplace_back("--format=json");
    return run_program(words, "upstream");
  }

  std::string base;
};

}  // namespace

TEST_CASE("a program that times itself is refused, with an option that reads its figures") {
  const auto [before, after, name] = GENERATE(table<std::string, std::string, std::string>(
      {{"lookup 1$n 1500.$n ns/op", "lookup 2$n 3000.$n ns/op", "time"},
       {"sort: 12.0$n us\nscan all: 900.$n us", "sort: 24.0$n us\nscan all: 1.800$n ms", "sort"},
       {"ran 1.00 s: 8000.00$n ops/s", "ran 1.00 s: 4000.00$n ops/s", "rate"},
       {"parse thrpt  5  800.0$n ± 1.1$n ops/s", "parse thrpt  5  400.0$n ± 1.1$n ops/s", "rate"},
       {"Requests/sec: 800.0$n", "Requests/sec: 400.0$n", "rate"},
       {"$((8000 + n)) loops in 1.00 s", "$((4000 + n)) loops in 1.00 s", "rate"},
       {"64 B: 8.00$n GB/s\n128 B: 9.00$n GB/s", "64 B: 4.00$n GB/s\n128 B: 4.00$n GB/s", "64 B"},
       {"encode 8.00$n GB/s, decode 9.00$n GB/s", "encode 4.00$n GB/s, decode 4.00$n GB/s",
        "encode"},
       {"| ns/op | err% | name\n|---|\n| 10.0$n | 0.1% | sort",
        "| ns/op | err% | name\n|---|\n| 20.0$n | 0.1% | sort", "sort"},
       {"name,runs,ns_per_op\nsort,9,10.0$n", "name,runs,ns_per_op\nsort,9,20.0$n", "sort"},
       {R"({"mean_ns": 100.$n})", R"({"mean_ns": 200.$n})", "time"}}));
  const Reply refused = compare_outputs(before, after, "auto");
  INFO(refused.err);
  REQUIRE(refused.code == 3);
  check_mentions(refused.err, {"times itself", "It printed:\n  ", "bench.metrics=time"});
  const Strings option = search(refused.err, "--set '(.*)'");
  const Reply read = compare_outputs(before, after, "auto", {"--set", option.at(1)});
  CHECK(read.rows().at(0)["metric"] == name);
  for (const Json& row : read.rows()) {
    CHECK(row["verdict"] == "worse");
  }
  CHECK(compare_outputs(before, after, "time").rows().at(0)["unit"] == "s");
}

TEST_CASE("times that are only text leave a command to be timed") {
  for (const char* text : {"GET / 12 ms $n", "3 passed in 0.000$n s"}) {
    CHECK(compare_outputs(text, text, "auto").rows().at(0)["unit"] == "s");
  }
}

TEST_CASE("a figure is known by its name and its unit") {
  const Reply by_case =
      compare_outputs("a 900.$n us\nb 5.000$n us", "new 1 us\nb 5.000$n us\na 1.800$n ms",
                      R"([{name: t, regex: '^(?P<case>\w+) ([\d.]+)', better: lower}])");
  REQUIRE(by_case.rows().size() == 2);
  CHECK(by_case.rows()[0]["metric"] == "a");
  CHECK(by_case.rows()[0]["delta"].get<double>() == Approx(1).margin(0.01));
  CHECK(by_case.rows()[1]["verdict"] == "same");
  CHECK(by_case.warning("case-removed").empty());

  const std::string item = R"({"name": "verify", "mean": )";
  const Reply by_index =
      compare_outputs(R"([{"name": "decode"}, )" + item + "800.$n}]",
                      R"([{"name": "decode"}, {"name": "hash", "mean": 1}, )" + item + "1200.$n}]",
                      "[{name: t, json: 1.mean, better: lower}]");
  CHECK(by_index.rows().at(0)["delta"].get<double>() == Approx(0.5).margin(0.01));
}

TEST_CASE("zero is a value, unless it is a time that was rounded") {
  const auto row_for = [](const std::string& before, const std::string& after) {
    return compare_outputs(before, after, R"([{name: n, regex: '([\d.]+)', better: lower}])")
        .rows()
        .at(0);
  };
  CHECK(row_for("0 allocs/op", "0 allocs/op")["verdict"] == "same");
  const Json fall = row_for("1 allocs/op", "0 allocs/op");
  CHECK(fall["verdict"] == "better");
  CHECK(fall["value"] == 0);
  const Json rise = row_for("0 allocs/op", "1 allocs/op");
  CHECK(rise["verdict"] == "worse");
  CHECK(rise["baseline"] == 0);
  CHECK(rise["delta"].is_null());
  CHECK(row_for("0.00 s", "0.00 s")["verdict"] == "undecided");
  CHECK(row_for("0 ms", "1 ms")["verdict"] == "undecided");
}

TEST_CASE("a change is judged by its base's .ablab.yaml, and cannot drop a case unseen") {
  const ProjectCheckout box;
  const Strings gate{"--fail-on", "worse,case-removed"};
  box.git({"checkout", "-qb", "work"});
  box.write("upstream/.ablab.yaml", "bench: {run: ['true']}\n");
  box.put("cases", ProjectCheckout::lines({{"Fast", 1000}, {"Slow", 27000}}), "Slow it down");
  for (Strings words : {Strings{"review"},
                        {"review", "HEAD"},
                        {"review", box.base + "..HEAD", "--base", box.base}}) {
    append(words, gate);
    const Reply reply = box.here(words);
    INFO(reply.err);
    CHECK(reply.code == 4);
    CHECK(reply.rows().at(1)["verdict"] == "worse");
    // The gate has its answer, so it does not wait for the other case.
    CHECK(reply.rows().at(0)["pairs"] <= 6);
  }
  const Json stored = box.here({"report", "last"}).json();
  CHECK(stored["rows"][1]["metric"] == "BenchmarkSlow-2");

  box.put("cases", ProjectCheckout::lines({{"Fast", 1000}, {"Renamed", 27000}}), "Hide it");
  const Reply renamed = box.here({"review", gate[0], gate[1]});
  CHECK(renamed.code == 4);
  check_mentions(renamed.warning("case-removed"), {"BenchmarkSlow-2"});

  // A command after -- replaces the file's, and keeps its other sections.
  box.write("upstream/.ablab.yaml", "bench: {run: [missing]}\nbuild: {run: 'cp cases built'}\n");
  const Reply other =
      box.run_program({ABLAB_PROGRAM, "review", "--format=json", "--", "cat", "built"}, "upstream");
  CHECK(other.rows().at(0)["metric"] == "BenchmarkFast-2");

  // The user's own edit of the file counts.
  box.write("upstream/.ablab.yaml",
            "bench: {run: [cat, cases], metrics: time}\nmeasure: {max_pairs: 2}\n");
  CHECK(box.here({"review"}).rows().at(0)["metric"] == "time");
}

TEST_CASE("bisect follows one case of the project's benchmark") {
  const ProjectCheckout box;
  box.put("code", "one\n", "Before");
  const std::string culprit =
      box.put("cases", ProjectCheckout::lines({{"Fast", 1000}, {"Slow", 12000}}), "Slow it down");
  box.put("code", "two\n", "After");
  const Reply reply = box.here({"bisect", "--good", box.base, "--bad", "HEAD"});
  INFO(reply.err);
  CHECK(reply.code == 0);
  CHECK(reply.json()["culprits"] == Strings{culprit});
}

TEST_CASE(".ablab.yaml cannot widen the sandbox, and its errors name it") {
  const ProjectCheckout box;
  box.write("secret", "rate=1\n");
  const auto review_with = [&](const std::string& text, const Strings& more = {}) {
    box.put(".ablab.yaml", text, "Edit the file");
    box.put("code", text, "Change");
    Strings words{"review", "HEAD", "--sandbox"};
    append(words, more);
    return box.here(words);
  };
  const std::string secret = box.path("secret").string();
  check_mentions(review_with("sandbox: {read: /}\n").err, {".ablab.yaml:1", "--set"});
  check_mentions(review_with("bench:\n  run: [cat]\n  metrix: time\n").err,
                 {".ablab.yaml:3", "metrics"});
  for (const char* key : {"args", "stdin"}) {
    const Reply refused = review_with(fmt::format("bench: {{run: [cat], {}: {}}}\n", key, secret));
    CHECK(refused.code == 3);
    check_mentions(refused.err, {"cannot widen", "sandbox.read="});
  }
  const Reply allowed =
      review_with(fmt::format("\xef\xbb\xbf# Speed\r\nbench: {{run: [cat, {}]}}\r\n", secret),
                  {"--set", "sandbox.read=" + secret, "--set", "measure.max_pairs=2"});
  INFO(allowed.err);
  CHECK(allowed.code == 0);
}

}  // namespace ablab::test
