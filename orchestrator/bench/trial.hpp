#pragma once

#include "exec/turns.hpp"
#include "planner/pair_plan.hpp"

namespace ablab {

/// Says which launch is wanted. Everything that it refers to must outlive the Trial.
struct TrialRequest {
  const Cell& cell;
  size_t arm;
  const PairPlan& plan;
  /// An empty folder for this launch alone.
  const fs::path& folder;
};

/// One launch of one arm: a command, and a function that reads its output.
struct Trial {
  Command command;
  /// Reads the measurements of a launch that exited with status 0, and may add warnings. Throws
  /// BadOutput if the output has no measurement, and Refusal if the launch ran the wrong code.
  std::function<Launch(const TimedLaunch&, Warnings&)> read;
  /// Recognises the line that announces a repetition. Used when arms take turns. May be null.
  MarkTest is_mark = nullptr;
  /// Runs the command from start to end, without pauses. It may change the command first.
  std::function<ProcessResult(Command&)> launch = [](Command& whole) { return run(whole); };
  /// Whether the timed code never waits. If so, idle time is ignored, as it must be from start-up.
  bool only_computes = false;
};

}  // namespace ablab
