#pragma once

#include <vector>

#include "record/timeline.hpp"

namespace ablab {

/// The time of each repetition without its pauses. `spans_s` are the times that the benchmark
/// itself reported, one for each repetition, with the pauses included.
std::vector<double> granted_times(const Timeline& timeline, const std::vector<double>& spans_s);

}  // namespace ablab
