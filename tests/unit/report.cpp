#include "report/report.hpp"

#include <array>
#include "analysis/analyse.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"
#include "report/content.hpp"
#include "support/golden.hpp"
#include "support/records.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

/// A gain on one tier, a loss on another, a control, an undecided row and a skipped tier.
std::pair<Run, Samples> mixed_result() {
  Run run = make_run({"sse42", "ivybridge", "haswell", "zen4"});
  run.tiers.push_back({"sapphirerapids", {}, "not supported here, as this CPU lacks AMX_TILE"});
  run.cells[0].identities[1] = run.cells[0].identities[0];
  run.picked_tier = "zen4";
  for (ArmRecord& arm : run.arms) {
    arm.base = std::string(40, 'a');
    arm.tree = std::string(40, arm.name == "with" ? 'c' : 'b');
    arm.cmake = {{"GGML_NATIVE", "OFF"}};
  }
  run.arms[1].recipe = {"apply f16c.patch"};
  run.arms[1].diff = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-table\n+```\n";
  run.predictions = {{.effect = Effect::gain, .at_least = 0.02},
                     {.tiers = {"sse42"}, .effect = Effect::none, .why = "no F16C"}};
  run.file_changes = {
      {"with", {"haswell"}, "libggml-cpu-haswell.so", {{"dot<float>(int*)", 120, 96}}, ""}};
  Samples samples{steady_samples(0, 12, 0.001, 0.002), steady_samples(1, 12, -0.07, 0.004),
                  steady_samples(2, 12, 0.12, 0.004), steady_samples(3, 12, 0.02, 0.05)};
  for (size_t cell = 0; cell < samples.size(); ++cell) {
    for (Pair& pair : samples[cell].launches) {
      for (Launch& launch : pair.launches) {
        launch.values[0] *= std::array{200, 900, 1400, 1022}.at(cell);
      }
      pair.launches[1].values[1] = cell == 2 ? 105 : 100;
    }
  }
  return {run, samples};
}

std::vector<Result> analysed(const Run& run, const Samples& samples) {
  return {{"", run, samples, analyse(run, samples)}};
}

}  // namespace

TEST_CASE("reports match their golden files") {
  const auto [run, samples] = mixed_result();
  const std::vector<Result> results = analysed(run, samples);
  check_golden("tests/golden/report.txt", render_text(results));
  check_golden("tests/golden/report-narrow.txt",
               render_text(results, {.width = 70, .is_verbose = true}));
  check_golden("tests/golden/report.md", render_markdown(results));
  check_golden("tests/golden/report.csv", render_csv(results));
}

TEST_CASE("the summary leads with the loss and says what was covered") {
  const auto [run, samples] = mixed_result();
  const std::string sentence = summary_sentence(run, analyse(run, samples));
  CHECK(
      sentence.starts_with("Worse in ivybridge pp512 (-7.0%), haswell pp512 peak_memory (+5.0%)"));
  check_mentions(sentence, {"better in haswell pp512 (+12.0%)", "Example CPU", "GNU 12.2.0",
                            "synthetic/tiny-q4_0", "1 thread"});
}

TEST_CASE("the title states the finding in speed and leaves memory to a note") {
  Run run = make_run({"haswell"});
  run.subject = "Unroll the loop (#1)";
  const auto title = [&](double delta, double wobble) {
    CellSamples samples = steady_samples(0, 12, delta, wobble);
    for (Pair& pair : samples.launches) {
      pair.launches[1].values[1] = 150;
    }
    return report_title(run, analyse(run, {samples})).substr(run.subject.size());
  };
  CHECK(title(5, 0) == ": prompt processing is 500% faster on haswell");
  CHECK(title(0, 0) == ": no change beyond ±1%");
  CHECK(title(0, 0.1) == ": undecided");
  run.metrics[0] = {"time", "s", Better::lower};
  CHECK(title(-0.25, 0) == ": prompt processing takes 25% less time on haswell");
  run.cells[0].inspections = {{}, {{.state = Output::differs, .must_agree = true}}};
  CHECK(title(-0.25, 0) == ": the output is wrong, so no speed-up counts");
}

TEST_CASE("a large table is sorted by effect and folds the rows with no news") {
  Strings tiers;
  Samples samples;
  for (size_t cell = 0; cell < 20; ++cell) {
    tiers.push_back(std::to_string(cell));
    samples.push_back(
        steady_samples(cell, 6, std::map<size_t, double>{{3, 0.1}, {7, 1}, {9, -0.5}}[cell]));
  }
  const Run run = make_run(tiers);
  const ArrangedRows rows = arrange_rows(run, analyse(run, samples));
  REQUIRE(rows.shown.size() == 3);
  CHECK(std::array{rows.shown[0].cell, rows.shown[1].cell, rows.shown[2].cell} ==
        std::array<size_t, 3>{9, 7, 3});
  check_mentions(render_text(analysed(run, samples)),
                 {"geometric mean of 20 rows is +0.5%", "17 rows with no change"});
}

TEST_CASE("a sweep of ubatch or depth is drawn as a curve") {
  Run run = make_run({"t", "t", "t"});
  const Samples samples{steady_samples(0, 6, 0.1), steady_samples(1, 6, 0.2),
                        steady_samples(2, 6, 0.3)};
  const auto with = [&](const std::function<void(Cell&, const std::string&)>& set) {
    for (size_t cell = 0; cell < 3; ++cell) {
      set(run.cells[cell], Strings{"512", "64", "128"}[cell]);
    }
    return render_html(analysed(run, samples));
  };
  CHECK_FALSE(has_text(with([](Cell& cell, const std::string& value) { cell.tier = value; }),
                       "class=\"sweep\""));
  const std::string by_depth = with([](Cell& cell, const std::string& value) {
    cell.tier = "t";
    cell.test = "tg8@d" + value;
  });
  CHECK_FALSE(search(by_depth,
                     R"(class="sweep".*\+20\.0%.*>64<.*\+30\.0%.*>128<.*\+10\.0%.*>512<.*by depth)")
                  .empty());
  check_mentions(with([](Cell& cell, const std::string& value) {
                   cell.test = "pp8";
                   cell.params["ub"] = value;
                 }),
                 {"by ub"});
}

TEST_CASE("the script that repeats a result names no local path") {
  Run run = make_run({"t"});
  run.experiment =
      "url: https://example.org/a/b\nmodel: [~/m/x.gguf, \"/data/my models/y.gguf\"]\nrun: "
      "[/usr/bin/env, --in=/srv/z]\n";
  check_mentions(repeating_script(run),
                 {"url: https://example.org/a/b\nmodel: [/path/to/x.gguf, "
                  "\"/path/to/y.gguf\"]\nrun: [/usr/bin/env, --in=/path/to/z]\n"});
}

TEST_CASE("the ranking marks ggml's pick and what it gives up") {
  const auto [run, samples] = mixed_result();
  check_mentions(
      ranking_section(run, analyse(run, samples)).lines.at(0),
      {"haswell 1400, zen4 1022 (ggml's pick of these), ivybridge 900, sse42 200", "-27.0%"});
}

TEST_CASE("changed files with no functions to list share one section") {
  Run run = mixed_result().first;
  run.file_changes = {{"with", {"haswell"}, "liba.so", {}, "new"}};
  check_mentions(render_text(analysed(run, mixed_result().second), {.is_verbose = true}),
                 {"Changed code in liba.so\n  new\n"});

  run.file_changes.push_back({"with", {"haswell"}, "libb.so", {}, "gone"});
  run.file_changes.push_back({"with", {"haswell"}, "libc.so", {}, "new"});
  check_mentions(render_text(analysed(run, mixed_result().second), {.is_verbose = true}),
                 {"Changed code in 3 files\n  gone (libb.so)\n  new (liba.so, libc.so)\n"});

  for (int file = 0; file < 1000; ++file) {
    run.file_changes.push_back({"with", {"haswell"}, std::to_string(file), {}, "new"});
  }
  check_mentions(render_text(analysed(run, mixed_result().second), {.is_verbose = true}),
                 {"new (liba.so, libc.so, 0, 1, 2, 3, 4, 5 and 994 more)\n"});
}

TEST_CASE("a Rust function that never ran is named as its author would") {
  auto [run, samples] = mixed_result();
  auto& functions = run.file_changes[0].functions;
  functions[0].share = 0.5;
  functions.push_back({"_$LT$$RF$T$u20$as$u20$core..fmt..Debug$GT$::fmt::hef6051541d9e1789", 1, 2});
  check_mentions(render_text(analysed(run, samples)),
                 {"<&T as core::fmt::Debug>::fmt, which changed"});
}

TEST_CASE("users' text stays text") {
  CHECK(escape_markdown("a|b <i> *c* [x](y) `z` _u_ #1\n") ==
        "a\\|b \\<i\\> \\*c\\* [x\\](y) \\`z\\` \\_u\\_ \\#1 ");
  CHECK(escape_markdown("q4_0 tg8@d4 [+1%, +2%]") == "q4_0 tg8@d4 [+1%, +2%]");
  CHECK_FALSE(has_text(escape_markdown("hello @someone"), "@someone"));

  auto [run, samples] = mixed_result();
  run.name = run.arms[1].name = "\x1b[2J\xff";
  CHECK_FALSE(has_text(render_text(analysed(run, samples)), "\x1b"));
  check_mentions(render_json(run, analyse(run, samples), ""), {"\\u001b[2J"});
}

TEST_CASE("Markdown stays within what GitHub takes and keeps the losses", "[slow]") {
  Strings tiers;
  Samples samples;
  for (size_t cell = 0; cell < 1000; ++cell) {
    tiers.push_back("tier-é-" + std::to_string(cell));
    samples.push_back(steady_samples(cell, 6, cell == 999 ? -0.2 : 0));
  }
  Run run = make_run(tiers);
  run.arms[1].diff = replace_all(std::string(100000, 'x'), "x", "+line\n");
  run.warnings.push_back({"long", std::string(100000, '*')});
  std::vector<Result> results = analysed(run, samples);
  for (const size_t count : {1, 40}) {
    results.resize(count, Result(results[0]));
    const std::string text = render_markdown(results);
    CHECK(text.size() < 65536);
    check_mentions(text, {"| tier-é-999 | pp512 | 1.000 | 0.800 | -20.0% ", "did not fit"});
    CHECK(search_all(text, "<details>").size() == search_all(text, "</details>").size());
  }
}

TEST_CASE("results stand side by side and no delta crosses machines") {
  auto [run, samples] = mixed_result();
  std::vector<Result> results = analysed(run, samples);
  run.machine.cpus = 64;
  samples[2] = steady_samples(2, 6, 0.3);
  append(results, analysed(run, samples));
  for (const std::string& text :
       {render_text(results), render_markdown(results), render_html(results)}) {
    check_mentions(
        text, {"1: Example CPU, 8 CPUs", "2: Example CPU, 64 CPUs", "across machines is refused"});
    CHECK_FALSE(search(text, R"(haswell.*\+12\.0%.*faster.*\+30\.0%.*faster)").empty());
  }
}

TEST_CASE("a spreadsheet gets names as text") {
  auto [run, samples] = mixed_result();
  run.arms[1].name = "=HYPERLINK(\"x\",1)";
  check_mentions(render_csv(analysed(run, samples)), {R"x(,"'=HYPERLINK(""x"",1)",)x", ",-0.07,"});
}

}  // namespace ablab::test
