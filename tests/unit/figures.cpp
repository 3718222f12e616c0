#include <fmt/format.h>

#include <cmath>

#include "analysis/analyse.hpp"
#include "base/error.hpp"
#include "base/random.hpp"
#include "bench/numbers.hpp"
#include "support/records.hpp"
#include "support/test.hpp"

namespace ablab::test {
namespace {

PrintedFigure figure_in(const std::string& output, const std::string& regex,
                        std::optional<Match> match = {}) {
  Warnings warnings;
  ItemNames names;
  return read_metric({.name = "t", .regex = regex, .match = match}, {.out = output}, names,
                     warnings);
}

std::string grouped(const std::string& plain, const std::string& separator,
                    const std::string& mark) {
  const Strings parts = split(plain, '.');
  return replace_pattern(parts[0], R"((?<=\d)(?=(\d{3})+\z))", separator) + mark + parts[1];
}

std::string printed(double seconds, size_t style) {
  const std::string plain = fmt::format("{:.2f}", seconds);
  const auto minutes = static_cast<int>(seconds) / 60;
  const double rest = seconds - 60 * minutes;
  const Strings styles{plain + " s",
                       fmt::format("{:.8e}s", seconds),
                       grouped(plain, ",", ".") + " sec",
                       grouped(plain, ".", ",") + " s",
                       grouped(plain, "'", ".") + " s",
                       grouped(plain, " ", ",") + " s",
                       grouped(plain, "\u202f", ",") + " s",
                       grouped(fmt::format("{:.1f}", seconds * 1e3), ",", ".") + " ms",
                       fmt::format("{:.0f} µs", seconds * 1e6),
                       fmt::format("{}m{:.3f}s", minutes, rest),
                       fmt::format("{}:{:05.2f}", minutes, rest),
                       fmt::format("{}:{:02}:{:05.2f}", minutes / 60, minutes % 60, rest),
                       fmt::format("{}h {}m {:.2f}s", minutes / 60, minutes % 60, rest)};
  return styles[style % styles.size()];
}

Row row_for(const std::string& baseline, const std::string& arm) {
  Run run = make_run({"t"});
  run.metrics[0].better = Better::lower;
  CellSamples samples = steady_samples(0, 0, 0);
  for (int count = 0; count < 12; ++count) {
    Pair pair = make_pair(0, PairKind::launches, 1, 1);
    for (size_t index = 0; index < 2; ++index) {
      const PrintedFigure figure = parse_figure(index == 0 ? baseline : arm).value();
      pair.launches[index].values[0] = figure.value;
      pair.launches[index].notations = {figure.notation};
    }
    align_figures(pair, samples, run.metrics);
    samples.add(pair);
  }
  return analyse(run, {samples}).rows.at(0);
}

}  // namespace

TEST_CASE("a figure that is printed in an ordinary way is read rightly or refused") {
  const Strings regexes{R"(took ([0-9.]+))",  R"(took (\d+))",          R"(([0-9.]+) ?\S*s\n)",
                        R"(([0-9.,]+)\D*\n)", R"(took ([0-9.,:e+-]+))", R"((\d+)\D*\n)",
                        R"(took (.*))"};
  Random random(1);
  for (size_t trial = 0; trial < 1500; ++trial) {
    const double seconds = std::round(std::pow(10, 1 + 7 * random.uniform())) / 100;
    const std::string output = "run 3: took " + printed(seconds, random.next()) + "\n";
    const std::string& regex = regexes[random.next() % regexes.size()];
    CAPTURE(output, regex);
    try {
      PrintedFigure figure = figure_in(output, regex);
      align_figure(figure, {.unit = figure.notation.unit.empty() ? "" : "s"}, "t");
      CHECK(figure.value == Approx(seconds).epsilon(1e-9));
    } catch (const BadOutput&) {
      CHECK(regex != regexes.back());
    }
  }
}

TEST_CASE("neighbouring numbers are not taken for parts of a figure") {
  CHECK(figure_in("p50:12.5", R"(:([\d.]+))").value == 12.5);
  CHECK(figure_in("name,120,7", R"(name,(\d+))").value == 120);
  CHECK(figure_in("120,7", R"((\d+),\d+)").value == 120);
  CHECK(figure_in("8 125.5", R"(\d+ ([\d.]+))").value == 125.5);
  CHECK(figure_in("real 0m1.25s", R"(([\d.]+)s)").value == 1.25);
  CHECK(figure_in("took 18,000 ns.", R"(took ([\d,]+))").value == 18000);
  CHECK(figure_in("10 MB/s\r20 MB/s\r30 MB/s", R"((\d+) MB)", Match::last).value == 30);
}

TEST_CASE("a figure is refused if the output that was not kept could hold another") {
  const auto read = [](const ProcessResult& finished) {
    return read_number("t=(\\d+)", finished, "t");
  };
  check_mentions(error_of<AmbiguousFigure>([&] { read({.out = "t=1", .out_is_cut = true}); }),
                 {"128.0 MiB"});
  CHECK_THROWS_AS(read({.out_is_cut = true}), AmbiguousFigure);
  CHECK(read({.err = "t=1", .out_is_cut = true}) == 1);
}

TEST_CASE("figures are compared in one unit or not at all") {
  CHECK(*row_for("900.0 us", "1.350 ms").estimate.delta == Approx(0.5));
  CHECK(*row_for("900.0 kops/s", "1.350 Mops/s").estimate.delta == Approx(0.5));
  CHECK(*row_for("512.0 MiB/s", "1.000 GiB/s").estimate.delta == Approx(1));
  CHECK(*row_for("100.0 scalar", "150.0 avx").estimate.delta == Approx(0.5));
  check_mentions(error_of<AmbiguousFigure>([] { row_for("1.2 it/s", "1.2 s/it"); }),
                 {"'it/s'", "'s/it'"});
  check_mentions(error_of<AmbiguousFigure>([] { row_for("900 MB/s", "1.2 GB/s"); }),
                 {"cannot convert"});
  check_mentions(error_of<AmbiguousFigure>([] { row_for("0,900", "1,350"); }), {"comma"});
}

TEST_CASE("a verdict does not rest on rounding") {
  CHECK(row_for("0.12", "0.12").verdict() == Verdict::undecided);
  CHECK(row_for("0.12", "0.13").verdict() == Verdict::undecided);
  CHECK(row_for("13", "12").verdict() == Verdict::undecided);
  CHECK(row_for("0.12", "0.15").verdict() == Verdict::worse);
  CHECK(row_for("100", "100").verdict() == Verdict::same);
}

TEST_CASE("a unit is found wherever it is printed and a label is none") {
  for (const char* output : {"t 9.5 +/- 0.1 ms", "t 9.5 ± 0.1 ms", "t 9.5 ms: ok", "t 9.5 [ms]",
                             "| t | 9.5 | ms |", "t (ms): 9.5", "t_ms=9.5 size=3"}) {
    CAPTURE(output);
    CHECK(figure_in(output, R"((9\.5))").notation.unit == "ms");
  }
  const PrintedFigure mean = figure_in("mean 81 min 75 max 90", R"(mean (\d+))");
  CHECK(mean.value == 81);
  CHECK(mean.notation.unit.empty());
  CHECK_THROWS_AS(figure_in("took 1 min 7.5 s", R"(([\d.]+) s)"), AmbiguousFigure);
  CHECK(*row_for("900.0 mJ", "1.350 J").estimate.delta == Approx(0.5));
}

}  // namespace ablab::test
