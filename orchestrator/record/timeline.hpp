#pragma once

#include <vector>

namespace ablab {

struct Turn {
  double start_s = 0;
  double end_s = 0;
  /// The time in this turn that the process lost to the hypervisor or to the overhead of pausing.
  /// In lockstep, this includes time lost to other processes.
  double stolen_s = 0;
};

/// When a process was allowed to run (`turns`), and when it announced each repetition (`marks_s`).
struct Timeline {
  std::vector<Turn> turns;
  std::vector<double> marks_s;
  /// How many of the turns ended while it was reading the clock.
  size_t pauses_in_clock = 0;
};

}  // namespace ablab
