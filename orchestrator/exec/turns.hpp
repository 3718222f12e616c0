#pragma once

#include <string_view>
#include <vector>

#include "base/random.hpp"
#include "exec/process.hpp"
#include "record/timeline.hpp"

namespace ablab {

struct TimeSlicedCommand {
  Command command;
  /// How long it runs in a round, on average.
  double slice_s = 0;
};

struct TimedLaunch {
  ProcessResult finished;
  Timeline timeline;
};

/// Tells whether a line on stderr marks the start of a repetition.
using MarkTest = bool (*)(std::string_view line);

/// Runs the commands at once, letting one run at a time. With `is_mark`, each first runs alone up
/// to its first mark, so that loading never takes turns with timed work.
/// If one fails, the others are abandoned and come back as if they had done nothing.
std::vector<TimedLaunch> take_turns(const std::vector<TimeSlicedCommand>& commands,
                                    MarkTest is_mark, Random random);

}  // namespace ablab
