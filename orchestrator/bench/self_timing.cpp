#include "bench/self_timing.hpp"

#include <fmt/format.h>

#include <set>

#include "bench/printed_timings.hpp"
#include "stats/summary.hpp"

namespace ablab {
namespace {

constexpr size_t k_shown_lines = 5;
/// Printed durations that add up to at least this share of the launch are taken to be its total run
/// time, as in "done in 3 s". Such a program can still be timed from outside.
constexpr double k_whole_launch = 0.5;

std::vector<PrintedTiming> timings_of(const FirstLaunch& launch) {
  std::vector<PrintedTiming> timings = find_timings(launch.out);
  // From stderr, take only figures such as "5 MB/s" or "3 ns/op". A plain duration there may be the
  // start-up time of a build tool or an interpreter.
  std::ranges::copy_if(find_timings(launch.err), std::back_inserter(timings),
                       &PrintedTiming::is_per_run);
  return timings;
}

double seconds_of(const PrintedTiming& timing) {
  PrintedFigure figure = parse_figure(timing.number + timing.unit).value_or(PrintedFigure{});
  try {
    align_figure(figure, {.unit = "s"}, "");
  } catch (const AmbiguousFigure&) {
    return 0;
  }
  return figure.value;
}

/// The case names that the regex finds in the launch's output; empty if it cannot read the output.
Strings names_found_by(const std::string& regex, const FirstLaunch& launch) {
  try {
    ItemNames unused;
    return transformed(
        read_cases({.out = launch.out, .err = launch.err}, {{.regex = regex}}, unused),
        &PrintedCase::name);
  } catch (const BadOutput&) {
    return {};
  }
}

/// Picks the regex to suggest to the user. It must find every figure. If there are several figures,
/// it must also capture a unique name for each, and the same names in both launches.
std::string choose_regex(const PrintedTiming& timing, const FirstLaunch& one,
                         const FirstLaunch& other) {
  const size_t figures = names_found_by(timing.regexes.back(), one).size();
  for (const std::string& regex : timing.regexes) {
    const Strings names = names_found_by(regex, one);
    if (names.size() == figures && names == names_found_by(regex, other) &&
        std::set(names.begin(), names.end()).size() == figures &&
        names_cases({.regex = regex}) == (figures > 1)) {
      return regex;
    }
  }
  return timing.regexes.back();
}

[[noreturn]] void refuse(const std::string& arm, const std::vector<PrintedTiming>& timings,
                         const FirstLaunch& one, const FirstLaunch& other) {
  Strings lines;
  for (const PrintedTiming& timing : timings) {
    add_unique(lines, "  " + printable(trim(timing.line)));
  }
  lines.resize(std::min(lines.size(), k_shown_lines));
  const PrintedTiming best = std::ranges::max(timings, {}, [](const PrintedTiming& timing) {
    return std::tuple(has_text(timing.unit, "/"), !timing.unit.ends_with(" in"), timing.is_per_run);
  });
  const std::string regex = replace_all(
      replace_pattern(choose_regex(best, one, other), R"([\\"])", R"(\\$&)"), "\t", "\\t");
  throw Refusal(fmt::format(
      "'{}' times itself, so the time that it runs may say nothing of its speed. It printed:\n{}\n"
      "To judge by its own figures, add:\n  --set {}\n"
      "If it does the same work in every launch, --set bench.metrics=time judges how long it runs.",
      arm, join(lines, "\n"),
      shell_words({fmt::format(R"(bench.metrics=[{{name: {}, regex: "{}", better: {}}}])",
                               best.is_rate ? "rate" : "time", regex,
                               best.is_rate ? "higher" : "lower")})));
}

}  // namespace

void refuse_self_timing(const BenchmarkSetup& setup, LaunchTraces& traces, const Options& params) {
  const auto first_of = [&](size_t arm) -> const FirstLaunch& {
    return traces.first_launches(setup.variants[arm], params).back();
  };
  for (size_t arm = 0; arm < setup.variants.size(); ++arm) {
    const std::vector<PrintedTiming> before = timings_of(first_of(arm));
    if (before.empty()) {
      continue;
    }
    const FirstLaunch again = traces.launch_again(first_of(arm).launch);
    const FirstLaunch& other = first_of(arm == 0 ? 1 : 0);
    const std::vector<PrintedTiming> others = timings_of(other);
    const bool are_twins = other.launch.settings() == again.launch.settings();
    // Drop figures that never vary: they are just text, such as a line that grep found in a log.
    // A coarse timing can repeat by chance, so the other arm's figures are compared too.
    std::vector<PrintedTiming> timings = timings_of(again);
    std::erase_if(timings, [&](const PrintedTiming& one) {
      return contains(before, one) &&
             (contains(others, one) || !(are_twins || has_text(one.unit, "/")));
    });
    if (std::ranges::any_of(timings, &PrintedTiming::is_per_run) ||
        (!timings.empty() &&
         sum(transformed(timings, seconds_of)) < k_whole_launch * again.wall_s)) {
      refuse(setup.variants[arm].arm.name, timings, first_of(arm), again);
    }
  }
}

}  // namespace ablab
