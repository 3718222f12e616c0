#pragma once

#include "exec/turns.hpp"
#include "planner/pair_plan.hpp"

namespace ablab {

/// Says which launch is wanted. All of it outlives the trial.
struct TrialRequest {
  const Cell& cell;
  size_t arm;
  const PairPlan& plan;
  /// An empty folder for this launch alone.
  const fs::path& folder;
};

/// One launch of one arm: a command, and the reading of its output.
struct Trial {
  Command command;
  /// Gives the values, the repetitions and the work of a launch that exited with status 0, and may
  /// add warnings. Throws BadOutput if it gave no sample, and Refusal if it ran the wrong code.
  std::function<Launch(const TimedLaunch&, Warnings&)> read;
  /// Under turns, recognises the line by which the program announces a repetition. May be null.
  MarkTest is_mark = nullptr;
  /// Takes a whole launch. It may add to the command what must be chosen at the last moment.
  std::function<ProcessResult(Command&)> launch = [](Command& whole) { return run(whole); };
  /// Whether its timed part never waits, so that idle time can only be that of setting up.
  bool only_computes = false;
};

}  // namespace ablab
