#include "bench/suite.hpp"

#include <fmt/format.h>

#include <cmath>

#include "bench/command_keys.hpp"
#include "bench/self_timing.hpp"
#include "stats/summary.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_cases = 1000;
/// A case gets time for at least this many runs, so that its first run does not dominate.
constexpr double k_min_runs = 5;
constexpr double k_max_case_s = 0.5;
/// The least time for a fast case that allocates little, and so never collects garbage. Short
/// readings are no noisier than long ones, so taking many short ones is more precise.
constexpr double k_brief_case_s = 0.005;
constexpr double k_runs_in_brief_case = 20;
constexpr double k_go_default_s = 1;
/// A Go case that allocates more slowly than this causes no garbage collection even in a 1 s run.
constexpr double k_bytes_per_s_to_collect = 4e6;
/// The program is relinked many times to vary its code layout, and each layout is measured for this
/// long. It is about as long as linking takes. One pair for each layout would be too noisy.
constexpr double k_layout_s = 0.8;
constexpr double k_max_pairs_in_layout = 32;

double run_s(PrintedCase one) {
  align_figure(one.figure, {.unit = "s"}, one.name);
  return one.figure.value;
}

bool is_timed(const CommonCase& one) {
  return !one.printed[0].is_side;
}

}  // namespace

std::optional<Suite> Suite::find(const BenchmarkSetup& setup, LaunchTraces& traces,
                                 const Options& params, Warnings& warnings) {
  const BenchSpec& bench = setup.experiment.bench;
  if (!may_name_cases(bench)) {
    return std::nullopt;
  }
  std::vector<std::vector<FirstLaunch>> arms;
  std::optional<OperationError> error;
  bool is_suite = times_itself(bench);
  for (const Variant& variant : setup.variants) {
    is_suite |=
        !cmake::recording_command(variant.arm.run.empty() ? bench.run : variant.arm.run).empty();
    for (const FirstLaunch& first : arms.emplace_back(traces.first_launches(variant, params))) {
      is_suite |= !first.cases.empty() ||
                  (first.launch.chooses_cases() && !first.launch.may_be_no_harness());
      error = error ? error : first.error;
    }
  }
  if (!is_suite) {
    return std::nullopt;
  }
  if (error) {
    // ablab builds Go with -trimpath, which breaks tests that find data by their source's path.
    throw OperationError(
        error->what() +
        std::string(has_text(error->what(), " -test.bench")
                        ? "\nIf it passes by hand, add -trimpath=false to 'go test', or leave the "
                          "tests out with -run '^$'."
                        : ""));
  }
  const auto has_no_case = [](const std::vector<FirstLaunch>& launches) {
    return std::ranges::all_of(launches, &PrintedCases::empty, &FirstLaunch::cases);
  };
  if (!times_itself(bench) && std::ranges::all_of(arms, has_no_case)) {
    refuse_self_timing(setup, traces, params);
  }
  for (size_t arm = 0; arm < arms.size(); ++arm) {
    if (has_no_case(arms[arm])) {
      throw OperationError(fmt::format(
          "'{}' timed no case that ablab could read. Check that it has the cases that the filter "
          "names, and check bench.metrics; test-backend-ops needs 'perf -b CPU'. It ended "
          "with:\n{}",
          setup.variants[arm].arm.name, indented_tail(printable_lines(arms[arm].back().out), 5)));
    }
  }
  std::vector<CommonCase> cases = find_common_cases(
      arms, transformed(setup.variants, [](const Variant& one) { return one.arm.name; }), warnings);
  if (const auto count = static_cast<size_t>(std::ranges::count_if(cases, is_timed));
      count == 0 || count > k_max_cases) {
    throw OperationError(fmt::format(
        "the sides have {} in common, and ablab takes 1 to {}. Change the program's filter, or "
        "say how to read it in bench.metrics. Its output is in {}.",
        count_of(count, "case"), k_max_cases, setup.log.string()));
  }
  if (const auto only = std::ranges::find(cases, setup.only_metric, &CommonCase::title);
      only != cases.end()) {
    cases = {*only};
  }
  Suite suite(arms, std::move(cases));
  suite.time_first_runs(traces);
  suite.time_starts(arms[0], setup);
  return suite;
}

Suite::Suite(const std::vector<std::vector<FirstLaunch>>& arms, std::vector<CommonCase> cases)
    : m_cases(std::move(cases)), m_cases_in_a_launch(arms[0].size(), SIZE_MAX) {
  for (const std::vector<FirstLaunch>& launches : arms) {
    m_programs.push_back(transformed(launches, &FirstLaunch::launch));
    for (const FirstLaunch& first : launches) {
      std::map<std::string, double> runs_s;
      for (const PrintedCase& one : first.cases) {
        m_all_names.insert(one.name);
        if (one.quantity.empty() && first.launch.chooses_cases() && one.error.empty()) {
          runs_s[one.name] = run_s(one);
        } else if (one.quantity == "B/op" &&
                   one.figure.value > k_bytes_per_s_to_collect * runs_s[one.name]) {
          m_allocating_names.insert(one.name);
        }
      }
    }
  }
}

/// Times one iteration of each case, to learn how long its set-up takes. Go counts the set-up in
/// the result unless the benchmark resets the timer, so a slow set-up needs a longer run.
void Suite::time_first_runs(LaunchTraces& traces) {
  for (size_t arm = 0; arm < m_programs.size(); ++arm) {
    std::map<size_t, PrintedCases> by_program;
    for (const CommonCase& one : m_cases) {
      by_program[one.programs[arm]].push_back(one.printed[arm]);
    }
    for (const auto& [program, wanted] : by_program) {
      const CommandLaunch once = m_programs[arm][program].with_cases({.wanted = wanted, .runs = 1});
      // If `runs` does not change the command line, this harness cannot do a single run.
      if (once.argv() == once.with_cases({.wanted = wanted}).argv()) {
        continue;
      }
      for (const PrintedCase& one : traces.launch_again(once).cases) {
        double& first_s = m_first_runs_s[one.name];
        first_s = std::max(first_s, one.is_side || !one.error.empty() ? 0 : run_s(one));
      }
    }
  }
}

/// Measures each program's start-up time, and from it chooses how many cases one launch runs.
/// A launch should spend about as long on its cases as on starting.
void Suite::time_starts(const std::vector<FirstLaunch>& baseline, const BenchmarkSetup& setup) {
  for (size_t program = 0; program < baseline.size(); ++program) {
    const FirstLaunch& all = baseline[program];
    const auto one = std::ranges::find_if(m_cases, [&](const CommonCase& own) {
      return is_timed(own) && own.programs[0] == program;
    });
    if (one == m_cases.end()) {
      continue;
    }
    double one_s = all.wall_s;
    const auto others = std::ranges::count(all.cases, false, &PrintedCase::is_side) - 1;
    if (all.launch.chooses_cases()) {
      m_cases_in_a_launch[program] = 1;
      const ScratchFolder folder(setup.scratch);
      const CommandLaunch launch = launch_for(0, {static_cast<size_t>(one - m_cases.begin())});
      one_s = launch.run_whole(launch.stage_in_first_tier(folder.path()), folder.path()).wall_s;
      const double each_s =
          std::max((all.wall_s - one_s) / std::max(static_cast<double>(others), 1.0), k_case_s);
      m_cases_in_a_launch[program] = static_cast<size_t>(std::max(one_s / each_s - 1, 1.0));
    }
    const double pairs = std::clamp(k_layout_s / (2 * one_s), 1.0, k_max_pairs_in_layout);
    m_pairs_in_layout = std::min(m_pairs_in_layout, static_cast<size_t>(pairs));
  }
}

std::vector<Metric> Suite::metrics() const {
  return transformed(m_cases, [](const CommonCase& one) {
    const PrintedCase& printed = one.printed[0];
    const std::string& unit = printed.figure.notation.unit;
    return Metric{one.title, printed.unit.empty() && is_a_unit(unit) ? unit : printed.unit,
                  printed.better, printed.is_side};
  });
}

std::vector<std::vector<size_t>> Suite::split(const std::vector<size_t>& metrics) const {
  std::vector<std::vector<size_t>> parts;
  for (size_t metric = 0; metric < m_cases.size(); ++metric) {
    const CommonCase& one = m_cases[metric];
    if (!is_timed(one) || !(metrics.empty() || contains(metrics, metric))) {
      continue;
    }
    if (parts.empty() || m_cases[parts.back()[0]].programs != one.programs ||
        parts.back().size() >= m_cases_in_a_launch[one.programs[0]]) {
      parts.emplace_back();
    }
    parts.back().push_back(metric);
  }
  return parts;
}

CommandLaunch Suite::launch_for(size_t arm, const std::vector<size_t>& metrics) const {
  const CommandLaunch& launch =
      m_programs[arm][m_cases[metrics.empty() ? 0 : metrics[0]].programs[arm]];
  if (metrics.empty() || !launch.chooses_cases()) {
    return launch;
  }
  CaseChoice choice;
  std::set<std::string> unwanted = m_all_names;
  std::vector<double> runs_s;
  double first_s = 0;
  for (const size_t metric : metrics) {
    const auto first = m_first_runs_s.find(m_cases[metric].printed[arm].name);
    first_s = std::max(first_s, first == m_first_runs_s.end() ? 0 : first->second);
    choice.wanted.push_back(m_cases[metric].printed[arm]);
    unwanted.erase(choice.wanted.back().name);
    runs_s.push_back(std::ranges::max(transformed(m_cases[metric].printed, run_s)));
  }
  choice.unwanted.assign(unwanted.begin(), unwanted.end());
  const bool is_brief = m_cases_in_a_launch[m_cases[metrics[0]].programs[0]] == 1 &&
                        !m_allocating_names.contains(choice.wanted[0].name);
  const double least_s =
      is_brief ? std::clamp(k_runs_in_brief_case * runs_s[0], k_brief_case_s, k_case_s) : k_case_s;
  choice.seconds_each = std::clamp(k_min_runs * median(runs_s), least_s, k_max_case_s);
  // Run long enough to dilute a Go benchmark's set-up, but no longer than Go's own default.
  const double with_setup_s = std::min(k_runs_in_brief_case * first_s, k_go_default_s);
  if (with_setup_s > choice.seconds_each) {
    choice.seconds_each = with_setup_s;
  } else if (metrics.size() == 1 && runs_s[0] > 0) {
    choice.runs = static_cast<size_t>(std::clamp(choice.seconds_each / runs_s[0], 1.0, 1e9));
  }
  return launch.with_cases(std::move(choice));
}

void Suite::read(const PrintedCases& printed, const std::vector<size_t>& metrics,
                 Launch& launch) const {
  std::map<CaseKey, const PrintedCase*> found;
  for (const CaseKey& key : keys_of(printed)) {
    found.emplace(key, &printed[found.size()]);
  }
  launch.values.resize(m_cases.size());
  launch.notations.resize(m_cases.size());
  for (size_t metric = 0; metric < m_cases.size(); ++metric) {
    const CommonCase& own = m_cases[metric];
    const auto is_wanted = [&](size_t wanted) {
      const PrintedCase& other = m_cases[wanted].printed[0];
      return wanted == metric || (!is_timed(own) && other.name == own.printed[0].name &&
                                  other.group == own.printed[0].group);
    };
    if (std::ranges::none_of(metrics, is_wanted)) {
      continue;
    }
    const auto one = found.find(own.key);
    if (one == found.end() || !one->second->error.empty()) {
      throw BadOutput(one == found.end()
                          ? "it did not time " + own.title
                          : fmt::format("its case {} failed: {}", own.title, one->second->error));
    }
    const PrintedFigure figure = as_reading(one->second->figure, own.title, own.printed[0].unit);
    launch.values[metric] = figure.value;
    launch.notations[metric] = figure.notation;
  }
}

}  // namespace ablab
