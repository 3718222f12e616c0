// The figures that a benchmark prints are known by their names and units.
#include <fmt/format.h>

#include "base/error.hpp"
#include "bench/printed_cases.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

Strings cases_in(const std::string& output, const std::vector<Metric>& metrics = {}) {
  ItemNames names;
  return transformed(read_cases({.out = output}, metrics, names), [](const PrintedCase& one) {
    return fmt::format("{}|{}|{}|{:g} {}", one.group, one.name, one.quantity, one.figure.value,
                       one.figure.notation.unit);
  });
}

}  // namespace

TEST_CASE("Go's cases are read around their own output, and their repetitions are averaged") {
  CHECK(cases_in("pkg: m\n"
                 "BenchmarkA-2   \t 42\t    2.0 ns/op\t3604.34 MB/s\t   16 B/op\t   0 allocs/op\n"
                 "BenchmarkA-2   \t 42\t    4.0 ns/op\t3604.34 MB/s\t   16 B/op\t   0 allocs/op\n"
                 "BenchmarkSkipped-2 \t--- SKIP: BenchmarkSkipped\n"
                 "BenchmarkB/n=1-2   \tnoise\nBenchmarking\n--- setup\n 4284072\t     2813 ns/op\n"
                 "pkg: m/sub\nBenchmarkA-2 \t 1\t 9 ns/op\n") ==
        Strings{"m|BenchmarkA-2||3 ns", "m|BenchmarkB/n=1-2||2813 ns", "m/sub|BenchmarkA-2||9 ns",
                "|BenchmarkSkipped-2||0 ", "m|BenchmarkA-2|B/op|16 B",
                "m|BenchmarkA-2|allocs/op|0 allocs"});
}

TEST_CASE("the tables that harnesses print for people are read too") {
  CHECK(cases_in("test sum::small ... bench:       1,234.50 ns/iter (+/- 5)\n") ==
        Strings{"|sum::small||1234.5 ns"});
  CHECK(cases_in("Benchmarking fib 20: Analyzing\n"
                 "fib 20                  time:   [26.029 µs 26.251 µs 26.505 µs]\n"
                 "                        change: [-1.2% +0.1% +1.4%] (p = 0.90 > 0.05)\n"
                 "group/a name that is very long\n"
                 "                        time:   [999.00 ns 1.0100 us 1.0200 us]\n") ==
        Strings{"|fib 20||26.251 us", "|group/a name that is very long||1.01 us"});
  CHECK(cases_in("Benchmark           Time             CPU   Iterations\n"
                 "BM_sort/8        12.5 us         12.4 us        55000\n"
                 "BM_sort/8_mean   12.5 us         12.4 us            3\n") ==
        Strings{"|BM_sort/8||12.5 us"});
  CHECK(cases_in("Name (time in ms)    Min           Max            Mean    Rounds\n"
                 "---------------------------------------------------------------\n"
                 "test_s[a b]      547.79 (1.0)  6,434.40 (1.0)  863.50 (1.0)  8656\n"
                 "test_t           714.00 (1.30) 2,424.99 (3.49) 1,235.70 (1.43)  7328\n") ==
        Strings{"|test_s[a b]||863.5 ms", "|test_t||1235.7 ms"});
  CHECK(cases_in("benchmark name        samples       iterations    estimated\n"
                 "                      std dev       low std dev   high std dev\n"
                 "sort keys                 100          9077     7.2616 ms \n"
                 "                   8.43423 ns    8.39226 ns    8.49497 ns \n"
                 "                  0.253831 ns   0.189653 ns   0.351094 ns \n") ==
        Strings{"|sort keys||8.43423 ns"});
  CHECK(cases_in(R"(took 12 ms {"benchmarks": ["a", 2]})").empty());
}

TEST_CASE("two cases of one name stay apart, and repetitions of one case do not") {
  const auto one = [](int repetition, int time) {
    return fmt::format(R"({{"run_name": "a", "repetition_index": {}, "real_time": {}}})",
                       repetition, time);
  };
  CHECK(cases_in(fmt::format(R"({{"benchmarks": [{}, {}, {}]}})", one(0, 1), one(1, 3),
                             one(0, 900))) == Strings{"|a||2 ns", "|a||900 ns"});
}

TEST_CASE("a group named case gives a case for each match, whatever its place and its colours") {
  const std::string output = "\x1b[32m12.5\x1b[0m ms in \x1b[1msort\x1b[0m\n3 s in scan\n";
  CHECK(cases_in(output, {{.name = "t", .regex = R"(([\d.]+) \w+ in (?<case>\w+))"}}) ==
        Strings{"|sort||12.5 ms", "|scan||3 s"});
  const Metric progress{.name = "t", .regex = R"((?<case>\w+): (\d+))", .match = Match::last};
  CHECK(cases_in("a: 1\na: 2\n", {progress}) == Strings{"|a||2 "});
}

TEST_CASE("a figure without a unit has that of its table's header") {
  const auto unit_under = [](const std::string& header) {
    return cases_in(header + "\n-----\nfirst  12  3\nparse  900.5  20\n",
                    {{.name = "t", .regex = R"(parse +([\d.]+))"}})
        .at(0);
  };
  CHECK(unit_under("Name (time in us)  Mean  OPS (Kops/s)") == "|t||900.5 us");
  CHECK(unit_under("name  p50 [ms]  runs") == "|t||900.5 ms");
  CHECK(unit_under("name  mean  runs") == "|t||900.5 ");
  CHECK(unit_under("name  mean (ms)  rate (op/s)") == "|t||900.5 ms and op/s");
  PrintedFigure unclear{1, {.unit = "ms and op/s"}};
  CHECK_THROWS_AS(align_figure(unclear, {.unit = "us and op/s"}, "t"), AmbiguousFigure);
}

}  // namespace ablab::test
