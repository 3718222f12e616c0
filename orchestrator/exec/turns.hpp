#pragma once

#include <string_view>
#include <vector>

#include "base/random.hpp"
#include "exec/process.hpp"
#include "record/timeline.hpp"

namespace ablab {

struct TimeSlicedCommand {
  Command command;
  /// How long the command runs in each round of turns, on average.
  double slice_s = 0;
};

struct TimedLaunch {
  ProcessResult finished;
  Timeline timeline;
};

/// Tells whether a line on stderr marks the start of a repetition.
using MarkTest = bool (*)(std::string_view line);

/// Runs the commands in turns, with all but one paused at any time. With `is_mark`, each command
/// first runs alone until its first repetition starts, so that its loading cannot disturb another's
/// timing. If one command fails, the others are killed and get empty, ok() results.
std::vector<TimedLaunch> take_turns(const std::vector<TimeSlicedCommand>& commands,
                                    MarkTest is_mark, Random random);

}  // namespace ablab
