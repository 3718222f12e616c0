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
  /// Gives the values, the repetitions and the work of a launch that exited with status 0, and may
  /// add warnings. Throws BadOutput if it gave no sample, and Refusal if it ran the wrong code.
  std::function<Launch(const TimedLaunch&, Warnings&)> read;
  /// Under turns, recognises the line by which the program announces a repetition. May be null.
  MarkTest is_mark = nullptr;
  /// Runs the command as a whole launch. It may add last-minute settings to the command first.
  std::function<ProcessResult(Command&)> launch = [](Command& whole) { return run(whole); };
  /// Whether the timed part never waits, so that any idle time belongs to the program's set-up.
  bool only_computes = false;
};

}  // namespace ablab
