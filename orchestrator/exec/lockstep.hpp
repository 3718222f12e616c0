#pragma once

#include "exec/turns.hpp"

namespace ablab {

/// Runs programs that pause themselves, as lockstep_protocol.h describes. All load at the same
/// time, and then the one that is furthest behind always runs next. Each `slice_s` must be
/// proportional to that program's duration.
///
/// With `only_cpus_work`, each turn records in `stolen_s` the time lost to other processes.
/// If one program fails, the others are killed, and each of those gets an empty, ok() result.
std::vector<TimedLaunch> take_steps(const std::vector<TimeSlicedCommand>& commands,
                                    bool only_cpus_work);

}  // namespace ablab
