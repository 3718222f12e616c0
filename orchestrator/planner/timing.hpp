#pragma once

#include <vector>

#include "record/timeline.hpp"

namespace ablab {

/// The part of each repetition in which its process was allowed to run. `spans_s` are the
/// benchmark's own readings, pauses included, one for each mark of the timeline.
std::vector<double> granted_times(const Timeline& timeline, const std::vector<double>& spans_s);

}  // namespace ablab
