#pragma once

#include <vector>

namespace ablab {

struct Turn {
  double start_s = 0;
  double end_s = 0;
  /// The part of the turn in which the hypervisor, or the pausing itself, kept the process from
  /// running. In lockstep, time taken by other processes counts too.
  double stolen_s = 0;
};

/// When a process was allowed to run, and when it announced each repetition, on one clock.
struct Timeline {
  std::vector<Turn> turns;
  std::vector<double> marks_s;
  /// How many of the turns ended while it was reading the clock.
  size_t pauses_in_clock = 0;
};

}  // namespace ablab
