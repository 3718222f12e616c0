// What counts as a difference in a command's output, and in a model's.

#include <fmt/format.h>

#include <cmath>

#include "bench/stable_output.hpp"
#include "llama/logits.hpp"
#include "support/test.hpp"

// The analyser loses track of a std::function in an aggregate, and long outputs span literals.
// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks,bugprone-suspicious-missing-comma)
namespace ablab::test {
namespace {

/// What an arm prints in its launch with this number. The warm-up is the first.
using Printer = std::function<std::string(size_t launch)>;

struct PrintedBy {
  Printer baseline;
  Printer arm;
  size_t pairs = 3;
  std::string rule = "close";
  /// Each arm's metric, if it prints one.
  std::vector<double> metrics;
};

OutputCheck check_printed(const PrintedBy& printed) {
  StableOutput outputs;
  for (size_t count = 0; count <= printed.pairs; ++count) {
    Pair pair{.kind = count == 0 ? PairKind::warm_up : PairKind::launches,
              .launches = {{.output = printed.baseline(count)}, {.output = printed.arm(count)}}};
    for (size_t arm = 0; arm < printed.metrics.size(); ++arm) {
      pair.launches[arm].values = {printed.metrics[arm]};
      pair.launches[arm].notations.resize(1);
    }
    outputs.add(pair);
  }
  return outputs.check(printed.rule, {.identities = {{"a", ""}, {"b", ""}}}, 1);
}

Printer always(const std::string& text) {
  return [text](size_t /*launch*/) { return text; };
}

/// Each "{slow|fast}" gives the text of one arm. The figures are the same in every launch, so
/// nothing drops out only because it varies.
OutputCheck check_sides(const std::string& text) {
  const char* choice = R"(\{([^{}|]*)\|([^{}|]*)\})";
  return check_printed(
      {always(replace_pattern(text, choice, "$1")), always(replace_pattern(text, choice, "$2"))});
}

}  // namespace

TEST_CASE("a harness's timings are no difference and a result among them is one") {
  // Each @ is a result.
  const Strings outputs{
      "goos: linux\nBenchmarkSort-2   \t{     100|    5000}\t{  10412345|     987.5} ns/op\t"
      "{ 8192|    0} B/op\t{ 3| 0} allocs/op\t{12.50|140.10} MB/s\nsum @\nPASS\nok  "
      "\tx\t{1m2.5|1.2}s\n",
      "Benchmark               Time             CPU   Iterations UserCounters...\n"
      "{-------------|---------}\nBM_sort/8   {   412 ms|  9.5 ms}   {411 ms|9.40 ms}   {2|74} "
      "bytes_per_second={912.5Mi|1.2Gi}/s found=@\nBM_sort_cv   {1.20|0.50} %   {1.10|0.40} %   "
      "3\n",
      "BM_sort_BigO   {2.50 N|0.31 NlgN}\n../../../{a|b}/test_sort.py .\n@\n",
      "BM_sort   {412|95} ns   {411|94} ns   {1000000|10000000}\nchecksum   @\n",
      "[\n  \"iterations\": {2|74},\n  \"real_time\": {4.1e+08|9.5e+06},\n  \"cpu_time\": "
      "{4.0|9.4},\n"
      "  \"time_unit\": \"{ms|ns}\",\n  \"found\": @\n]\n",
      "name,iterations,real_time,time_unit,found\n\"BM_sort\",{2|74},{412.5|9.5},ms,@\n",
      "{--------|-----} benchmark: 2 tests {--------|-----}\n"
      "Name (time in {ms|us})      {  |}Min     Mean  Outliers  OPS{| (Kops/s)}  Rounds  "
      "Iterations\n"
      "{test_a[1]|test_a[2]}   {1.5 (1.0)|810.0 (1.0)}   {1.6 (1.0)|1,020.5 (1.0)}   {1;0|12;34}   "
      "{625.0|1.2} (1.0)   {5|100}   {1|10}\n"
      "{test_a[2]|test_a[1]}   {3.5 (2.33)|990.0 (>1000.0)}   3.6 (2.25)   0;0   277.0 (0.44)   "
      "{5|90}   1\n"
      "\ntotal: @\n{=====|====} 2 passed in {9.1|12.3}s {=====|====}\n",
      "benchmark name    samples   iterations   est run time\n     mean   low mean   high "
      "mean\n-----\n"
      "sort keys   100   {1|5}   4.1 ms\n   {41.4|8.1} us   {1.2 us|310.5 ns}   1.3 us\n\n"
      "find keys   100   {2|9}   4.2 ms\n\nanswer   @\n",
      "| case | ns/op | calls | found |\n|---|---|---|---|\n| sort | {1,204.50|88.10} | {10|200} | "
      "@ |\n",
      "test sort ... bench: {  1,234|     98} ns/iter (+/- {56|3})\n@\n",
      "{500|5000} loops, best of 5: {1.2 msec|41.2 usec} per loop\n@ primes\n",
      "elapsed: {0.12|0.06}\niterations={10|20} time_ms={12|6} total=@\n",
      "\x1b[32msort\x1b[0m {4,1 ms|812,5 \u00b5s}  @\n",
      "@ primes in {9.5 \u00b1 0.1|4.0 \u00b1 0.2} ms, {100|250} items per second\n",
      "tool v{1.2.3|1.3.0}\nbuild: {3e2aa56 (5649)|b791575 (9222)}\ncompiled {Nov 30|Dec  1} "
      "2026\nlength @\n",
      "round 1: 5 ms\nround 2: 5 ms\n{|round 3: 2 ms\n}depth @\n"};
  for (const std::string& output : outputs) {
    CAPTURE(output);
    const OutputCheck right = check_sides(replace_all(output, "@", "7781"));
    CAPTURE(right.remark);
    CHECK(right.state == Output::identical);
    const OutputCheck wrong = check_sides(replace_all(output, "@", "{7781|5190}"));
    CHECK(wrong.state == Output::differs);
    CHECK(wrong.must_agree);
    check_mentions(wrong.remark, {"7781", "5190"});
  }
}

TEST_CASE("words and their order and spacing are output too") {
  for (const char* output :
       {"{PASSED|FAILED} in 3 ms\n", "{a\nb|b\na}\n", "a\n{b\n|}", "a\n{|b\n}", "{sum 7\n|}",
        "{  |\t}indented\n", "accuracy {97|12}%\n", "id {a3f9|a3fa}\n", "x={0.5|nan}\n",
        "x={0.5|-0.5}\n", "1,2,{3|4}\n", "size {12 KB|12 MB}\n", "sum {7|8} runs 5\n"}) {
    CAPTURE(output);
    CHECK(check_sides(output).state == Output::differs);
  }
  const OutputCheck mended = check_sides("x={nan|0.5}\n");
  CHECK(mended.state == Output::unchecked);
  check_mentions(mended.remark, {"the baseline prints"});
  CHECK(check_sides("").state == Output::unchecked);
  CHECK(check_sides("took {3|2} ms\n").state == Output::unchecked);
}

TEST_CASE("a count that happens to equal one arm's metric is no difference") {
  CHECK(check_printed({.baseline = always("size 100\nscore 100\nok\n"),
                       .arm = always("size 100\nscore 50\nok\n"),
                       .metrics = {100, 50}})
            .state == Output::identical);
}

TEST_CASE("an output differs only once chance is ruled out") {
  const auto with_id = [](const std::string& text) -> Printer {
    return [text](size_t launch) { return fmt::format("id {}\n{}", launch, text); };
  };
  CHECK(check_printed({always("n is 1"), always("n is 2"), 1}).state == Output::unchecked);
  CHECK(check_printed({always("n is 1"), always("n is 2"), 2}).state == Output::differs);
  CHECK(check_printed({with_id("x 1"), with_id("x 2"), 2}).state == Output::unchecked);
  CHECK(check_printed({with_id("x 1"), with_id("x 2"), 3}).state == Output::differs);
  CHECK(check_printed({with_id("x 1"), with_id("x 1"), 3}).state == Output::identical);

  const Printer garbage = [](size_t launch) { return fmt::format("x {}", 77 + launch); };
  CHECK(check_printed({always("x 1"), garbage}).state == Output::differs);
  const auto racing = [](const std::string& label) -> Printer {
    return [label](size_t launch) { return label + (launch == 2 ? " 2" : " 1"); };
  };
  CHECK(check_printed({always("x 1"), racing("x"), 3}).state == Output::unchecked);
  CHECK(check_printed({always("x 1"), racing("x"), 5}).state == Output::differs);
  CHECK(check_printed({always("checksum 1"), racing("checksum"), 2}).state == Output::differs);

  // The clock ticks between the two launches of the tenth pair.
  const auto clock = [](size_t tick) -> Printer {
    return [tick](size_t launch) { return launch < tick ? "ok\n12:00:01" : "ok\n12:00:02"; };
  };
  CHECK(check_printed({clock(11), clock(10), 10}).state == Output::unchecked);
  CHECK(check_printed({clock(11), clock(10), 11}).state == Output::identical);
  const Printer cold = [](size_t launch) { return launch == 0 ? "filling the cache" : "x 1"; };
  CHECK(check_printed({cold, always("x 2")}).state == Output::differs);
}

TEST_CASE("a result whose last digits vary is still compared") {
  const auto near = [](double value) -> Printer {
    return [value](size_t launch) {
      return fmt::format("x {:.9f}", value + 1e-9 * static_cast<double>(launch));
    };
  };
  CHECK(check_printed({near(0.5), near(0.5)}).state == Output::close);
  CHECK(check_printed({near(0.5), near(0.5), 3, "identical"}).state != Output::differs);
  CHECK(check_printed({near(0.5), near(0.6)}).state == Output::differs);
  CHECK(check_printed({near(0.5), near(0.6), 3, "0.1"}).state == Output::close);
}

TEST_CASE("the middle of a long output is compared around a line that varies") {
  std::string half(600, '\n');
  for (int line = 0; line < 100; ++line) {
    half.insert(half.size(), fmt::format("{}\n", line));
  }
  const auto around = [&](const std::string& middle) -> Printer {
    return [=](size_t launch) {
      return fmt::format("{}{}\nid {}\n{}", half, middle, launch, std::string(600, '\n'));
    };
  };
  CHECK(check_printed({around("5"), around("6")}).state == Output::differs);
  CHECK(check_printed({around("5"), around("5")}).state == Output::unchecked);
}

TEST_CASE("logits blame the arm only for what the baseline gets right") {
  const auto compare = [](const std::vector<float>& expected, const std::vector<float>& got) {
    return llama::compare_logits({{0, 1, false, {1, 2}}, {1, 2, false, expected}},
                                 {{0, 1, false, {1, 2}}, {1, 2, false, got}});
  };
  for (const float broken : {NAN, INFINITY, -INFINITY}) {
    CAPTURE(broken);
    CHECK(compare({1, 2}, {1, broken}).worst == INFINITY);
    CHECK(compare({broken, 2}, {1, broken}).worst == INFINITY);
    CHECK_FALSE(compare({broken, broken}, {broken, broken}).worst);
    CHECK_FALSE(compare({1, broken}, {5, 2}).worst);
    check_mentions(compare({1, broken}, {5, 2}).remark, {"the baseline gives"});
  }
  CHECK(compare({1, -INFINITY}, {1, -INFINITY}).worst == 0);
  CHECK(compare({1, 2}, {1}).worst == INFINITY);
  CHECK(compare({0, 0}, {0, 0}).worst == 0);
  CHECK_FALSE(compare({0, 0}, {1, 0}).worst);

  const llama::Logits two{{0, 1, false, {1}}, {1, 2, false, {1}}};
  CHECK(llama::compare_logits(two, {}).worst == INFINITY);
  CHECK(llama::compare_logits(two, {two[0]}).worst == INFINITY);
  CHECK_FALSE(llama::compare_logits({}, two).worst);
  CHECK_FALSE(llama::compare_logits({}, {}).worst);
  CHECK_FALSE(llama::compare_logits(two, {{0, 9, false, {1}}}).worst);
}

}  // namespace ablab::test
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks,bugprone-suspicious-missing-comma)
