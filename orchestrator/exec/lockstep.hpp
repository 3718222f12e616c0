#pragma once

#include "exec/turns.hpp"

namespace ablab {

/// Runs programs that stop themselves, as lockstep_protocol.h describes. They load at once, and
/// then the one that is furthest behind goes on. Their slices are in proportion to their durations.
///
/// With `only_cpus_work`, a turn's `stolen_s` is the time that other work took from it.
/// If one fails, the others are abandoned and come back as if they had done nothing.
std::vector<TimedLaunch> take_steps(const std::vector<TimeSlicedCommand>& commands,
                                    bool only_cpus_work);

}  // namespace ablab
