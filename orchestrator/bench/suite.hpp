#pragma once

#include "bench/common_cases.hpp"

namespace ablab {

/// The cases that the arms of a command have in common. Each figure of a case is a metric, and is
/// found by its name in every launch.
class Suite {
public:
  /// Learns the cases from each arm's first launches. Returns nothing if the command is not a
  /// suite. Throws OperationError if the arms have no case in common.
  static std::optional<Suite> find(const BenchmarkSetup& setup, LaunchTraces& traces,
                                   const Options& params, Warnings& warnings);

  std::vector<Metric> metrics() const;
  /// How many pairs to measure before the program is relinked with another code layout.
  size_t pairs_in_layout() const { return m_pairs_in_layout; }
  bool has_several_programs() const { return m_programs[0].size() > 1; }

  /// Splits the metrics into groups, each measured by one launch. An empty list means all metrics.
  /// A program that is slow to start gets larger groups.
  std::vector<std::vector<size_t>> split(const std::vector<size_t>& metrics) const;
  /// The launch for one group from split(). An empty group runs all cases of the first program.
  CommandLaunch launch_for(size_t arm, const std::vector<size_t>& metrics) const;
  /// Copies the values of these metrics from `printed` into `launch`, along with their cases' extra
  /// figures, such as allocs/op. Throws BadOutput if a value is missing.
  void read(const PrintedCases& printed, const std::vector<size_t>& metrics, Launch& launch) const;

private:
  Suite(const std::vector<std::vector<FirstLaunch>>& arms, std::vector<CommonCase> cases);

  void time_first_runs(LaunchTraces& traces);
  void time_starts(const std::vector<FirstLaunch>& baseline, const BenchmarkSetup& setup);

  /// By arm.
  std::vector<std::vector<CommandLaunch>> m_programs;
  /// By metric.
  std::vector<CommonCase> m_cases;
  /// The names of all cases that any arm has.
  std::set<std::string> m_all_names;
  std::set<std::string> m_allocating_names;
  std::map<std::string, double> m_first_runs_s;
  /// For each program of the baseline, how many cases one launch runs.
  std::vector<size_t> m_cases_in_a_launch;
  size_t m_pairs_in_layout = SIZE_MAX;
};

}  // namespace ablab
