#pragma once

#include "jobs/workspace.hpp"

namespace ablab {

struct ToolCheck {
  std::string name;
  /// Empty if the tool is not installed.
  std::string version;
  bool required = false;
  std::string purpose;
};

struct ScheduleNoise {
  Schedule schedule = Schedule::launches;
  size_t pairs = 0;
  /// The standard deviation of one pair's log ratio.
  double sd = 0;
  /// The half-width of the 95% interval after measuring one row for a minute.
  double minute_precision = 0;
};

struct Diagnosis {
  std::vector<ToolCheck> tools;
  Machine machine;
  std::vector<ScheduleNoise> noise;
  double other_cpus = 0;
  double steal = 0;
  Warnings warnings;
  /// Empty if a sandbox can start.
  std::string sandbox_obstacle;
};

std::vector<ToolCheck> check_tools();

/// Measures noise by timing the command `workload` against itself for `seconds`. Tries both
/// schedules: launching the two copies one after the other, and letting them take short turns.
Diagnosis diagnose(const Strings& workload, double seconds, const Workspace& workspace);

}  // namespace ablab
